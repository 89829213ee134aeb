images_dep = declare_dependency(
  link_with: static_library(
    'images',
    'cache.c',
    'download.c',
    'images.c',
    dependencies: trust_dep,
  ),
  dependencies: trust_dep,
)
