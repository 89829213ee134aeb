subdir('account')

core_dependencies = [appwrite_dep, daemon_dep, mqtt_dep]
core_dep = declare_dependency(
  link_with: static_library(
    'core',
    account_sources,
    'app/status-report.c',
    'app/app.c',
    'app/credential-expiry.c',
    'app/end-session.c',
    'app/pending-receives.c',
    'app/pending-subscribes.c',
    'app/registration.c',
    'app/sign-in-options.c',
    'app/sign-in.c',
    'app/subscriptions.c',
    'app/topic-request.c',
    'app/wake-up.c',
    'checks.c',
    'relay-calls.c',
    'relay.c',
    'upkeep.c',
    dependencies: core_dependencies,
    # This folder's limits.h would hide the C library's.
    implicit_include_directories: false,
  ),
  dependencies: core_dependencies,
)
