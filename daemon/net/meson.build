# On its own for the image fetcher and the command's REST calls.
trust_dep = declare_dependency(
  link_with: static_library(
    'trust',
    'trust.c',
    dependencies: soup_dep,
    include_directories: project_includes,
  ),
  include_directories: project_includes,
  dependencies: soup_dep,
)

net_dep = declare_dependency(
  link_with: static_library(
    'net',
    'bridge.c',
    'dialer.c',
    'handshake.c',
    'monitors.c',
    'reasons.c',
    'socket.c',
    'websocket.c',
    dependencies: [appwrite_dep, gio_dep, trust_dep],
  ),
  dependencies: [appwrite_dep, gio_dep, trust_dep],
)
