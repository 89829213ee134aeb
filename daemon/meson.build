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

# --install writes the same files as the installation does.
templates = configuration_data()
foreach name, file : {
  'AUTOSTART': 'org.pushrelay.Relay1.desktop.in',
  'SERVICE': 'org.pushrelay.Relay1.service.in',
  'UNIT': 'push-relay.service.in',
}
  templates.set_quoted(name + '_TEMPLATE', import('fs').read('../data' / file).replace('\n', '\\n'))
endforeach
configure_file(output: 'templates.h', configuration: templates)

process_dependencies = [daemon_dep, net_dep]
process_dep = declare_dependency(
  link_with: static_library(
    'process',
    'heap.c',
    'install.c',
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
