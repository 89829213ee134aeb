mqtt_lib = static_library(
  'mqtt',
  files(
    'decoder.c',
    'error.c',
    'framer.c',
    'packet.c',
    'property.c',
    'reason.c',
    'session-output.c',
    'session.c',
    'topic.c',
    'wire.c',
  ),
  include_directories: project_includes,
  dependencies: glib_dep,
)

mqtt_dep = declare_dependency(
  link_with: mqtt_lib,
  include_directories: project_includes,
  dependencies: glib_dep,
)
