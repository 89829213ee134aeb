project(
  'push-relay',
  'c',
  version: '0.3.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')
i18n = import('i18n')

glib_dep = dependency('glib-2.0', version: '>= 2.74')
gio_dep = dependency('gio-unix-2.0', version: '>= 2.74')
json_dep = dependency('json-glib-1.0', version: '>= 1.6')

# The library needs nothing more.
build_programs = get_option('daemon') or get_option('tools') or get_option('settings').enabled()
if build_programs
  soup_dep = dependency('libsoup-3.0', version: '>= 3.2')
  crypto_dep = dependency('libcrypto', version: '>= 3.0')
endif
if get_option('daemon')
  notify_dep = dependency('libnotify', version: '>= 0.8')
  sqlite_dep = dependency('sqlite3', version: '>= 3.37')
  secret_dep = dependency('libsecret-1', version: '>= 0.20')
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DG_LOG_DOMAIN="push-relay"',
  '-DG_LOG_USE_STRUCTURED',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    '-Wdouble-promotion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wpointer-arith',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
    # Callbacks have the parameters that their caller dictates.
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

config = configuration_data()
config.set_quoted('PACKAGE_VERSION', meson.project_version())
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('LOCALEDIR', get_option('prefix') / get_option('localedir'))
configure_file(output: 'config.h', configuration: config)

# "config.h" and "tools/…" are found from the top.
project_includes = include_directories('.')

subdir('dbus')
subdir('common')
subdir('client-lib')
if get_option('daemon')
  subdir('daemon')
  subdir('data')
endif
subdir('tools')
subdir('docs/man')
subdir('po')
if get_option('tests')
  assert(get_option('daemon') and get_option('tools'), 'The tests need -Ddaemon and -Dtools; add -Dtests=false')
  subdir('tests')
endif
