foreach name : ['credentials', 'reminders', 'retries']
  unit_tests += {
    'name': 'core-' + name,
    'sources': files(name + '.c', 'scene.c'),
    'dependencies': rig_dep,
  }
endforeach
