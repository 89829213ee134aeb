executable('library-driver', 'library-driver.c', dependencies: client_lib_dep)
fake_clock_dep = declare_dependency(
  link_with: static_library(
    'fake-clock',
    'fake-clock.c',
    dependencies: glib_dep,
    include_directories: project_includes,
  ),
  dependencies: glib_dep,
)
