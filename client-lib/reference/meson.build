gi_docgen = find_program('gi-docgen', required: get_option('reference'))
if not gi_docgen.found()
  subdir_done()
endif

dbus_page = custom_target(
  input: interface_xml,
  output: 'dbus-interface.md',
  command: [find_program('xml-to-markdown'), '@INPUT@'],
  capture: true,
)

custom_target(
  'reference',
  input: client_lib_gir[0],
  output: 'push-relay-1',
  command: [
    gi_docgen, 'generate', '--quiet', '--no-namespace-dir',
    get_option('werror') ? ['--fatal-warnings'] : [],
    '--config', configure_file(
      input: 'reference.toml.in',
      output: 'reference.toml',
      configuration: {'version': meson.project_version()},
    ),
    '--content-dir', meson.current_build_dir(),
    '--output-dir', '@OUTPUT@',
    '@INPUT@',
  ],
  depends: dbus_page,
  install: true,
  install_dir: get_option('datadir') / 'doc',
)
