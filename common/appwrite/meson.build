appwrite_dependencies = [error_dep, util_dep]
appwrite_dep = declare_dependency(
  link_with: static_library(
    'appwrite',
    'credential.c',
    'endpoint.c',
    'envelope.c',
    'rest.c',
    dependencies: appwrite_dependencies,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: appwrite_dependencies,
)
