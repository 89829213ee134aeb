# Headers are included by their folder's name, as in "mqtt/session.h".
common_dep = declare_dependency(
  include_directories: [project_includes, include_directories('.')],
  dependencies: glib_dep,
)

# The library links these two, so they need GLib and json-glib alone.
subdir('util')
subdir('appwrite')

if build_programs
  subdir('mqtt')
  subdir('config')
  subdir('net')
endif
