error_sources = files('push-relay-error.c')
error_header = files('push-relay-error.h')
error_dep = declare_dependency(
  link_with: static_library('error', error_sources, dependencies: gio_dep),
  include_directories: [project_includes, include_directories('.')],
  dependencies: gio_dep,
)
