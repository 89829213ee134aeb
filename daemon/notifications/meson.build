notifications_dependencies = [net_dep, notify_dep, store_dep]
notifications_dep = declare_dependency(
  link_with: static_library(
    'notifications',
    'app-policy.c',
    'content.c',
    'images.c',
    'launcher.c',
    'match.c',
    'notifier.c',
    'poster.c',
    'queue.c',
    'responder.c',
    'server.c',
    'tray.c',
    dependencies: notifications_dependencies,
  ),
  dependencies: notifications_dependencies,
)
