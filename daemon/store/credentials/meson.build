credentials_dep = declare_dependency(
  link_with: static_library(
    'credentials',
    files('files.c', 'keyring.c', 'presence.c', 'vault.c', 'visit.c'),
    dependencies: [error_dep, secret_dep],
    # For the calls that work on D-Bus paths.
    c_args: '-DSECRET_API_SUBJECT_TO_CHANGE',
  ),
  dependencies: [error_dep, secret_dep],
)
