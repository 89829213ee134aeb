notifications_dependencies = [net_dep, notify_dep, store_dep]
notifications_dep = declare_dependency(
  link_with: static_library(
    'notifications',
    'content.c',
    'images/cache.c',
    'images/download.c',
    'images/images.c',
    'launcher.c',
    'notifier.c',
    'post.c',
    'queue.c',
    'screen.c',
    'server.c',
    dependencies: notifications_dependencies,
  ),
  dependencies: notifications_dependencies,
)
