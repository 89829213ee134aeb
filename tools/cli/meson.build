# What the verbs share.
cli_frame_deps = [gio_dep, json_dep, crypto_dep]
cli_frame_dep = declare_dependency(
  link_with: static_library(
    'cli-frame',
    files('output.c', 'secret.c', 'verb.c'),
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
