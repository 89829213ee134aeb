store_dependencies = [daemon_dep, sqlite_dep]
store_dep = declare_dependency(
  link_with: static_library(
    'store',
    'app-table.c',
    'database.c',
    'inbox-table.c',
    'maintenance.c',
    'notification-table.c',
    'open.c',
    'schema.c',
    'target-table.c',
    'transaction.c',
    'vfs.c',
    dependencies: store_dependencies,
  ),
  dependencies: store_dependencies,
)
