# Messages and statuses are made by functions that the library does not export.
client_lib_internals_dep = declare_dependency(
  sources: client_lib_generated_headers,
  link_with: static_library('client-lib', objects: client_lib.extract_all_objects(recursive: false)),
  include_directories: client_lib_includes,
)

foreach name : ['values', 'properties', 'bus-permission']
  unit_tests += {
    'name': 'client-lib-' + name,
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': [client_lib_internals_dep, appwrite_dep],
  }
endforeach
