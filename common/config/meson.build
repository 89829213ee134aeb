config_dependencies = [common_dep, gio_dep]
config_dep = declare_dependency(
  link_with: static_library(
    'config',
    'config-file.c',
    'live-config.c',
    dependencies: config_dependencies,
  ),
  dependencies: config_dependencies,
)
