# Messages and statuses are made by functions that the library does not export.
unit_tests += {
  'name': 'client-lib-values',
  'sources': files('test-values.c'),
  'dependencies': [
    declare_dependency(
      sources: client_lib_enums[1],
      link_with: static_library('client-lib', objects: client_lib.extract_all_objects(recursive: false)),
      include_directories: client_lib_includes,
    ),
    appwrite_dep,
  ],
}

# So that the example meets the project's warnings and linters too.
executable('example-shop', '../../../client-lib/examples/shop.c', dependencies: client_lib_dep)
