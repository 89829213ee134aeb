prefix = get_option('prefix')
starters = {'DAEMON': prefix / get_option('bindir') / 'push-relayd'}

# Elsewhere, systemd finds the unit only where the bus finds the service file: in a data folder.
unit_dir = (prefix in ['/usr', '/usr/local'] ? 'lib' : get_option('datadir')) / 'systemd/user'
# No desktop looks in /usr/local/etc.
autostart_dir = prefix / get_option('sysconfdir') / 'xdg/autostart'
if autostart_dir == '/usr/local/etc/xdg/autostart'
  autostart_dir = '/etc/xdg/autostart'
endif

foreach name, folder : {
  'org.pushrelay.Relay1.service': get_option('datadir') / 'dbus-1/services',
  'org.pushrelay.Relay1.desktop': autostart_dir,
  'push-relay.service': unit_dir,
}
  configure_file(input: name + '.in', output: name, configuration: starters, install_dir: folder)
endforeach

install_symlink(
  'push-relay.service',
  pointing_to: '../push-relay.service',
  install_dir: unit_dir / 'graphical-session.target.wants',
)

# So that the compiler's warnings and the linter reach the Flatpak example too.
if get_option('tests')
  executable('sandboxed-shop', 'flatpak/sandboxed-shop.c', dependencies: client_lib_dep)
endif
