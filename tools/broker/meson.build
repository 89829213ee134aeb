# The publisher signs with this too.
hs256_dep = declare_dependency(
  link_with: static_library('hs256', 'hs256.c', dependencies: [glib_dep, crypto_dep]),
  include_directories: project_includes,
  dependencies: [glib_dep, crypto_dep],
)

local_broker = executable(
  'push-relay-broker',
  files(
    'admission.c',
    'broker.c',
    'call.c',
    'certificate.c',
    'connection.c',
    'control-faults.c',
    'control-inspection.c',
    'control-setup.c',
    'control.c',
    'credentials.c',
    'delivery.c',
    'folder.c',
    'journal.c',
    'json-text.c',
    'ledger.c',
    'link-tcp.c',
    'link-websocket.c',
    'listener.c',
    'main.c',
    'port.c',
    'project.c',
    'rest-account.c',
    'rest-messaging.c',
    'rest.c',
    'welcome.c',
  ),
  dependencies: [appwrite_json_dep, gio_dep, hs256_dep, mqtt_dep, soup_dep],
  # Its link.h would hide the C library's.
  implicit_include_directories: false,
  install: true,
)
