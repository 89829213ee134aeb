# The publisher signs with this too.
hs256_dep = declare_dependency(
  link_with: static_library('hs256', 'hs256.c', dependencies: [glib_dep, crypto_dep]),
  include_directories: project_includes,
  dependencies: [glib_dep, crypto_dep],
)
