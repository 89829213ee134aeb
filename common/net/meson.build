net_dependencies = [appwrite_dep, soup_dep]
net_dep = declare_dependency(
  link_with: static_library(
    'net',
    'connector.c',
    'failure.c',
    'handshake.c',
    'http-client.c',
    'socket.c',
    'throttled-stream.c',
    'trust.c',
    'websocket.c',
    dependencies: net_dependencies,
  ),
  dependencies: net_dependencies,
)
