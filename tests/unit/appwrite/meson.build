foreach name : ['credential', 'endpoint', 'envelope', 'json']
  unit_tests += {
    'name': 'appwrite-' + name,
    'sources': files('test-' + name + '.c'),
    'dependencies': [appwrite_dep],
  }
endforeach
