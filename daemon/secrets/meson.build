secrets_dependencies = [config_dep, daemon_dep, secret_dep]
secrets_dep = declare_dependency(
  link_with: static_library(
    'secrets',
    'keyring-batch.c',
    'keyring.c',
    'secrets.c',
    dependencies: secrets_dependencies,
    # For the calls that work on D-Bus paths.
    c_args: '-DSECRET_API_SUBJECT_TO_CHANGE',
  ),
  dependencies: secrets_dependencies,
)
