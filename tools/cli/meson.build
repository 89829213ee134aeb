# What the verbs share.
cli_frame_deps = [appwrite_dep, crypto_dep, net_dep]
cli_frame_dep = declare_dependency(
  link_with: static_library(
    'cli-frame',
    files('sink.c', 'output.c', 'rest-client.c', 'secret.c', 'subcommand.c'),
    include_directories: project_includes,
    dependencies: cli_frame_deps,
  ),
  include_directories: project_includes,
  dependencies: cli_frame_deps,
)

cli = executable(
  'push-relay',
  files(
    'app-option.c',
    'compose.c',
    'doctor.c',
    'fanout.c',
    'format.c',
    'listen.c',
    'login.c',
    'logout.c',
    'push-relay-command.c',
    'mute.c',
    'probe.c',
    'publish.c',
    'results.c',
    'send.c',
    'user-session.c',
    'status.c',
    'subscribe.c',
    'unsubscribe.c',
  ),
  dependencies: [
    cli_frame_dep,
    client_lib_dep,
    config_dep,
    net_dep,
    publisher_dep,
  ],
  install: true,
  # The loader's cache may not know a fresh library in /usr/local, or any in another prefix.
  install_rpath: get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir'),
)

install_data('org.pushrelay.Command.desktop', install_dir: get_option('datadir') / 'applications')
install_data(
  'completion.bash',
  rename: 'push-relay',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
