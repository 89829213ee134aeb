client_lib_headers = files(
  'push-relay-account.h',
  'push-relay-client.h',
  'push-relay-message.h',
  'push-relay-options.h',
  'push-relay-status.h',
  'push-relay-subscription.h',
)
client_lib_enums = gnome.mkenums_simple(
  'push-relay-enum-types',
  sources: [error_header, 'push-relay-status.h'],
  identifier_prefix: 'PushRelay',
  symbol_prefix: 'push_relay',
)
client_lib_dep = declare_dependency(
  sources: client_lib_enums[1],
  include_directories: include_directories('.'),
  dependencies: error_dep,
)
