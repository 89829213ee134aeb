mqtt_dependencies = [common_dep]
mqtt_dep = declare_dependency(
  link_with: static_library(
    'mqtt',
    'decoder.c',
    'error.c',
    'framer.c',
    'packet.c',
    'property.c',
    'reason.c',
    'session.c',
    'topic.c',
    'wire.c',
    dependencies: mqtt_dependencies,
  ),
  dependencies: mqtt_dependencies,
)
