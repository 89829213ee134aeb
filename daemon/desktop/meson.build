desktop_dependencies = [appwrite_dep, gio_dep, images_dep, notify_dep, store_dep]
desktop_dep = declare_dependency(
  link_with: static_library(
    'desktop',
    'apps.c',
    'content.c',
    'desktop.c',
    'post.c',
    'queue.c',
    'screen.c',
    'server.c',
    dependencies: desktop_dependencies,
  ),
  dependencies: desktop_dependencies,
)
