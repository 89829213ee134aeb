foreach name : ['credential', 'endpoint', 'envelope', 'rest']
  unit_tests += {
    'name': 'appwrite-' + name,
    'sources': files('test-' + name + '.c'),
    'dependencies': [appwrite_dep],
  }
endforeach
