foreach name : ['credential', 'endpoint', 'envelope']
  unit_tests += {
    'name': 'appwrite-' + name,
    'sources': files('test-' + name + '.c'),
    'dependencies': [appwrite_dep],
  }
endforeach
