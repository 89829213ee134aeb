error_sources = files('push-relay-error.c')
error_header = files('push-relay-error.h')
error_dep = declare_dependency(
  link_with: static_library('error', error_sources, dependencies: gio_dep),
  include_directories: [project_includes, include_directories('.')],
  dependencies: gio_dep,
)

interface_xml = files('org.pushrelay.Relay1.xml')
all_interfaces_xml = interface_xml + files('org.pushrelay.Diagnostics1.xml')
install_data(all_interfaces_xml, install_dir: get_option('datadir') / 'dbus-1' / 'interfaces')

if not get_option('daemon')
  subdir_done()
endif

# "relay-interface.h" declares `relay_dbus_interface` and `relay_diagnostics_interface`.
gdbus_codegen = find_program('gdbus-codegen')
interface_sources = {}
foreach part, suffix : {'header': 'h', 'body': 'c'}
  interface_sources += {
    part: custom_target(
      input: all_interfaces_xml,
      output: 'relay-interface.' + suffix,
      command: [
        gdbus_codegen, '--interface-info-' + part, '--c-namespace', 'Relay',
        '--annotate', 'org.pushrelay.Relay1', 'org.gtk.GDBus.C.Name', 'Dbus',
        '--annotate', 'org.pushrelay.Diagnostics1', 'org.gtk.GDBus.C.Name', 'Diagnostics',
        '--output', '@OUTPUT@', '@INPUT@',
      ],
    ),
  }
endforeach
interface_dep = declare_dependency(
  sources: interface_sources['header'],
  link_with: static_library(
    'interface',
    interface_sources['header'],
    interface_sources['body'],
    dependencies: gio_dep,
  ),
  include_directories: include_directories('.'),
  dependencies: gio_dep,
)
