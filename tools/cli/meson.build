# What the verbs share.
cli_frame_deps = [appwrite_dep, crypto_dep, gio_dep, trust_dep]
cli_frame_dep = declare_dependency(
  link_with: static_library(
    'cli-frame',
    files('output.c', 'rest.c', 'secret.c', 'verb.c'),
    include_directories: project_includes,
    dependencies: cli_frame_deps,
  ),
  include_directories: project_includes,
  dependencies: cli_frame_deps,
)

cli = executable(
  'push-relay',
  files(
    'main.c',
  ),
  dependencies: [
    cli_frame_dep,
  ],
  install: true,
)
