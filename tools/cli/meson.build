# What the subcommands share, and the unit tests link to.
cli_support_deps = [doctor_dep, mqtt_dep, publisher_dep, soup_dep]
cli_support_dep = declare_dependency(
  link_with: static_library(
    'cli-support',
    files(
      'app-option.c',
      'input.c',
      'messaging.c',
      'output.c',
      'subcommand.c',
      'user-session.c',
    ),
    dependencies: cli_support_deps,
  ),
  dependencies: cli_support_deps,
)

cli = executable(
  'push-relay',
  files(
    'cmd-doctor.c',
    'cmd-listen.c',
    'cmd-login.c',
    'cmd-notifications.c',
    'cmd-publish.c',
    'cmd-send.c',
    'cmd-status.c',
    'cmd-subscribe.c',
    'push-relay-command.c',
  ),
  dependencies: cli_support_dep,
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
