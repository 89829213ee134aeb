store_dep = declare_dependency(
  link_with: static_library(
    'store',
    'apps.c',
    'database.c',
    'inbox.c',
    'notices.c',
    'open.c',
    'repeats.c',
    'schema.c',
    'transaction.c',
    dependencies: [error_dep, sqlite_dep],
  ),
  dependencies: [error_dep, sqlite_dep],
)
