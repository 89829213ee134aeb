# Headers are included by their folder's name, as in "core/relay.h".
daemon_dep = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [error_dep, util_dep],
)

# Each may use those above it.
subdir('core')
subdir('store')
subdir('secrets')
subdir('notifications')
subdir('bus')

process_dependencies = [daemon_dep, net_dep]
process_dep = declare_dependency(
  link_with: static_library(
    'process',
    'diagnostics.c',
    'heap.c',
    'lifetime.c',
    'monitors.c',
    'state-folder.c',
    'system-clock.c',
    dependencies: process_dependencies,
  ),
  dependencies: process_dependencies,
)

push_relayd = executable(
  'push-relayd',
  'main.c',
  dependencies: [bus_dep, config_dep, net_dep, process_dep],
  install: true,
)
