host_dep = declare_dependency(
  link_with: static_library(
    'host',
    files('callers.c', 'clock.c', 'config.c', 'flatpak.c', 'lifetime.c', 'state.c'),
    dependencies: error_dep,
    # This folder's config.h must not hide the generated one, which is included as <config.h>.
    implicit_include_directories: false,
  ),
  dependencies: error_dep,
)
