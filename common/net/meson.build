net_dependencies = [appwrite_dep, config_dep, soup_dep]
net_dep = declare_dependency(
  link_with: static_library(
    'net',
    'connector.c',
    'failure.c',
    'http-client.c',
    'proxy.c',
    'socket.c',
    'throttled-stream.c',
    'trust-store.c',
    'verifier.c',
    'websocket.c',
    dependencies: net_dependencies,
  ),
  dependencies: net_dependencies,
)
