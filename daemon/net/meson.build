# On its own for the image fetcher and the command's REST calls.
trust_dep = declare_dependency(
  link_with: static_library(
    'trust',
    'trust.c',
    dependencies: soup_dep,
    include_directories: project_includes,
  ),
  include_directories: project_includes,
  dependencies: soup_dep,
)
