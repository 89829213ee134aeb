executable('library-driver', 'library-driver.c', dependencies: client_lib_dep)
fake_clock_dep = declare_dependency(
  link_with: static_library(
    'fake-clock',
    'fake-clock.c',
    dependencies: daemon_dep,
  ),
  dependencies: daemon_dep,
)
