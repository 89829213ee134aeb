version_numbers = meson.project_version().split('.')
version_header = configure_file(
  input: 'push-relay-version.h.in',
  output: 'push-relay-version.h',
  configuration: {
    'MAJOR': version_numbers[0],
    'MINOR': version_numbers[1],
    'MICRO': version_numbers[2],
  },
)
generated = custom_target(
  input: ['push-relay-calls.c', '../dbus/keys.ini', 'message.ini'],
  output: ['push-relay-accessors.h', 'push-relay-generated.c'],
  command: [find_program('generate'), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: [get_option('includedir') / 'push-relay-1', false],
)
client_lib_headers = error_header + [version_header] + files('push-relay.h')
client_lib_sources = files(
  'daemon-call.c',
  'keys.c',
  'pending-acks.c',
  'push-relay-app-list.c',
  'push-relay-calls.c',
  'push-relay-client.c',
  'push-relay-message.c',
  'push-relay-status.c',
  'receiver.c',
  'wake-up.c',
)
client_lib_includes = include_directories('.', '../dbus')

install_headers(client_lib_headers, subdir: 'push-relay-1')
client_lib_enums = gnome.mkenums_simple(
  'push-relay-enum-types',
  sources: [error_header, 'push-relay.h'],
  identifier_prefix: 'PushRelay',
  symbol_prefix: 'push_relay',
  install_header: true,
  install_dir: get_option('includedir') / 'push-relay-1',
)

# The map hides all else, the daemon's parsers that are linked in too.
symbol_map = meson.current_source_dir() / 'libpush-relay.map'
client_lib = shared_library(
  'push-relay',
  client_lib_sources,
  client_lib_enums,
  generated,
  dependencies: [appwrite_dep, error_dep, gio_dep],
  c_args: ['-UG_LOG_DOMAIN', '-DG_LOG_DOMAIN="libpush-relay"'],
  link_args: '-Wl,--version-script=' + symbol_map,
  link_depends: symbol_map,
  # The first number is the soname's, and stays; the second goes up with each addition.
  version: '1.2.0',
  install: true,
)
client_lib_generated_headers = [client_lib_enums[1], generated[0]]
client_lib_dep = declare_dependency(
  sources: client_lib_generated_headers,
  link_with: client_lib,
  include_directories: client_lib_includes,
  dependencies: gio_dep,
)

# It runs against the local broker.
if get_option('tools')
  subdir('examples/chat')
endif

# Given the library itself, meson would make apps need the headers of all that it uses inside.
import('pkgconfig').generate(
  name: 'libpush-relay',
  filebase: 'push-relay-1',
  description: 'Push messages for desktop apps',
  version: meson.project_version(),
  libraries: ['-L${libdir}', '-lpush-relay'],
  requires: 'gio-2.0 >= 2.74',
  subdirs: 'push-relay-1',
)

gir_scanner = find_program('g-ir-scanner', required: get_option('introspection'))
gir_dep = dependency('gobject-introspection-1.0', required: get_option('introspection'))
# The scanner runs a program that links the library, which a sanitizer's runtime does not survive.
can_introspect = gir_scanner.found() and gir_dep.found() and get_option('b_sanitize') == 'none'
if get_option('introspection').require(can_introspect, error_message: 'not with a sanitizer').allowed()
  client_lib_gir = gnome.generate_gir(
    client_lib,
    sources: [client_lib_headers, client_lib_sources, client_lib_enums, generated, error_sources],
    namespace: 'PushRelay',
    nsversion: '1.0',
    identifier_prefix: 'PushRelay',
    symbol_prefix: 'push_relay',
    header: 'push-relay.h',
    export_packages: 'push-relay-1',
    includes: 'Gio-2.0',
    include_directories: client_lib_includes,
    fatal_warnings: get_option('werror'),
    install: true,
  )

  subdir('python')

  if find_program('vapigen', required: get_option('vapi')).found()
    gnome.generate_vapi(
      'push-relay-1',
      sources: client_lib_gir[0],
      packages: 'gio-2.0',
      install: true,
    )
  endif
  subdir('reference')
else
  foreach option : ['vapi', 'reference']
    get_option(option).require(false, error_message: 'it is made from the introspection data')
  endforeach
endif
