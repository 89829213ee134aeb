mqtt_dependencies = [common_dep]
mqtt_dep = declare_dependency(
  link_with: static_library(
    'mqtt',
    'codec.c',
    'framer.c',
    'reason.c',
    'session.c',
    'topic.c',
    dependencies: mqtt_dependencies,
  ),
  dependencies: mqtt_dependencies,
)
