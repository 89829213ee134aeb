subdir('support')

# Each folder adds {'name': …, 'sources': files(…), 'dependencies': […]}, a GLib test program.
unit_tests = []
subdir('simulation')
foreach folder : [
  'util', 'mqtt', 'appwrite', 'net', 'core', 'store', 'notifications', 'daemon', 'publisher',
  'client-lib', 'cli',
]
  subdir('unit' / folder)
endforeach

foreach unit : unit_tests
  test(
    unit['name'],
    executable(
      'test-' + unit['name'],
      unit['sources'],
      dependencies: unit['dependencies'],
      include_directories: project_includes,
    ),
    env: {
      'G_TEST_SRCDIR': meson.current_source_dir(),
      'G_TEST_BUILDDIR': meson.current_build_dir(),
      'GIO_USE_VFS': 'local',
      'GIO_USE_PROXY_RESOLVER': 'dummy',
      'GSETTINGS_BACKEND': 'memory',
    },
    protocol: 'tap',
    timeout: 600,
  )
endforeach

subdir('fuzz')
subdir('bench')
