subdir('account')

core_dependencies = [appwrite_dep, daemon_dep, mqtt_dep]
core_dep = declare_dependency(
  link_with: static_library(
    'core',
    account_sources,
    'app/app.c',
    'app/inbox-calls.c',
    'app/sign-in.c',
    'app/subscriptions.c',
    'checks.c',
    'relay.c',
    'upkeep.c',
    dependencies: core_dependencies,
    # This folder's limits.h would hide the C library's.
    implicit_include_directories: false,
  ),
  dependencies: core_dependencies,
)
