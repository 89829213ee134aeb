<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/pushrelay/Settings">
    <file>app-page.ui</file>
    <file>check-page.ui</file>
    <file>settings-window.ui</file>
  </gresource>
  <!-- For a run from the build folder. -->
  <gresource prefix="/org/pushrelay/Settings/icons/scalable/apps">
    <file alias="org.pushrelay.Settings.svg">icons/org.pushrelay.Settings.svg</file>
    <file alias="org.pushrelay.Settings-symbolic.svg">icons/org.pushrelay.Settings-symbolic.svg</file>
  </gresource>
</gresources>
