bus_dependencies = [core_dep, interface_dep, notifications_dep, secrets_dep]
bus_dep = declare_dependency(
  link_with: static_library(
    'bus',
    'call.c',
    'callers.c',
    'flatpak.c',
    'methods.c',
    'notification-methods.c',
    'option-table.c',
    'options.c',
    'service.c',
    'values.c',
    dependencies: bus_dependencies,
  ),
  dependencies: bus_dependencies,
)
