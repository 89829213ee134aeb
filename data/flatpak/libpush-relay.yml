# The client library alone, as a module for an app's manifest. It needs only GLib and json-glib.
name: libpush-relay
buildsystem: meson
config-opts:
  # Meson would choose a folder in which the app's build does not look, such as lib64.
  - --libdir=lib
  - -Ddaemon=false
  - -Dtools=false
  - -Dtests=false
  # For an app in Python, GJS or Vala, add -Dintrospection=enabled and perhaps -Dvapi=enabled.
  - -Dauto_features=disabled
cleanup:
  - /include
  - /lib/pkgconfig
  - /share/dbus-1/interfaces
  - /share/gir-1.0
  - /share/vala
sources:
  # In your copy, name a checkout, a Git repository or an archive from `meson dist`.
  - type: dir
    path: ../..
    skip: [.git, build]
