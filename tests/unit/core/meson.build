foreach name : ['auth', 'credential-expiry', 'retries', 'subscribing', 'targets']
  unit_tests += {
    'name': 'core-' + name,
    'sources': files('test-' + name + '.c', 'scene.c'),
    'dependencies': rig_dep,
  }
endforeach
