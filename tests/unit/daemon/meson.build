foreach name : ['callers', 'config-file', 'lifetime', 'monitors', 'state-folder']
  unit_tests += {
    'name': 'daemon-' + name,
    'sources': files('test-' + name + '.c'),
    'dependencies': [bus_dep, config_dep, process_dep],
  }
endforeach
