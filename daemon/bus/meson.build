bus_dependencies = [core_dep, interface_dep, net_dep, notifications_dep, secrets_dep]
bus_dep = declare_dependency(
  link_with: static_library(
    'bus',
    'callers.c',
    'options.c',
    'service.c',
    dependencies: bus_dependencies,
  ),
  dependencies: bus_dependencies,
)
