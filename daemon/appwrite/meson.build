# This folder stays off the include path, where its limits.h would hide the C library's.

# On its own for the client library and the tools, which parse JSON too.
appwrite_json_dep = declare_dependency(
  link_with: static_library(
    'appwrite-json',
    'json.c',
    dependencies: json_dep,
    include_directories: project_includes,
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: project_includes,
  dependencies: json_dep,
)

appwrite_dep = declare_dependency(
  link_with: static_library(
    'appwrite',
    'credential.c',
    'endpoint.c',
    'envelope.c',
    dependencies: [appwrite_json_dep, crypto_dep, error_dep],
    implicit_include_directories: false,
  ),
  dependencies: [appwrite_json_dep, error_dep],
)
