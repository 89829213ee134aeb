util_dependencies = [common_dep, gio_dep, json_dep]
util_dep = declare_dependency(
  link_with: static_library(
    'util',
    'app-name.c',
    'base64url.c',
    'desktop-file.c',
    'json-writer.c',
    'json.c',
    'log.c',
    'wipe.c',
    dependencies: util_dependencies,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: util_dependencies,
)

if build_programs
  hs256_dependencies = [crypto_dep, util_dep]
  hs256_dep = declare_dependency(
    link_with: static_library(
      'hs256',
      'hs256.c',
      dependencies: hs256_dependencies,
    ),
    dependencies: hs256_dependencies,
  )
endif
