settings_id = 'org.pushrelay.Settings'
datadir = get_option('datadir')

executable(
  'push-relay-settings',
  'app-page.c',
  'banner.c',
  'check-page.c',
  'inbox-group.c',
  'names.c',
  'settings-main.c',
  'settings-window.c',
  'topic-group.c',
  'widgets.c',
  gnome.compile_resources('settings-resources', 'settings.gresource.xml'),
  c_args: [
    '-DSETTINGS_APP_ID="@0@"'.format(settings_id),
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  ],
  dependencies: [adwaita_dep, client_lib_dep, doctor_dep, gtk_dep],
  install: true,
)

i18n.merge_file(
  type: 'desktop',
  input: settings_id + '.desktop.in',
  output: settings_id + '.desktop',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'applications',
)
i18n.merge_file(
  input: settings_id + '.metainfo.xml.in',
  output: settings_id + '.metainfo.xml',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'metainfo',
)
configure_file(
  input: settings_id + '.service.in',
  output: settings_id + '.service',
  configuration: {'BINDIR': get_option('prefix') / get_option('bindir')},
  install_dir: datadir / 'dbus-1/services',
)
install_data('icons' / settings_id + '.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data(
  'icons' / settings_id + '-symbolic.svg',
  install_dir: datadir / 'icons/hicolor/symbolic/apps',
)
