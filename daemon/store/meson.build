store_dependencies = [daemon_dep, sqlite_dep]
store_dep = declare_dependency(
  link_with: static_library(
    'store',
    'app-table.c',
    'database.c',
    'dedup.c',
    'inbox-table.c',
    'notification-table.c',
    'open.c',
    'schema.c',
    'transaction.c',
    dependencies: store_dependencies,
  ),
  dependencies: store_dependencies,
)
