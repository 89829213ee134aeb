# What the subcommands share.
cli_support_deps = [appwrite_dep, net_dep]
cli_support_dep = declare_dependency(
  link_with: static_library(
    'cli-support',
    files('sink.c', 'output.c', 'rest-client.c', 'secret.c', 'subcommand.c'),
    include_directories: project_includes,
    dependencies: cli_support_deps,
  ),
  include_directories: project_includes,
  dependencies: cli_support_deps,
)

cli = executable(
  'push-relay',
  files(
    'app-option.c',
    'compose.c',
    'cmd-doctor.c',
    'fanout.c',
    'format.c',
    'cmd-listen.c',
    'cmd-login.c',
    'cmd-logout.c',
    'push-relay-command.c',
    'cmd-mute.c',
    'probe.c',
    'cmd-publish.c',
    'results.c',
    'cmd-send.c',
    'user-session.c',
    'cmd-status.c',
    'cmd-subscribe.c',
    'cmd-unsubscribe.c',
  ),
  dependencies: [
    cli_support_dep,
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
