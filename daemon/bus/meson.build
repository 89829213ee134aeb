bus_dependencies = [core_dep, credentials_dep, host_dep, interface_dep]
bus_dep = declare_dependency(
  link_with: static_library(
    'bus',
    'call.c',
    'methods.c',
    'options.c',
    'service.c',
    'values.c',
    dependencies: bus_dependencies,
  ),
  dependencies: bus_dependencies,
)
