foreach name : ['callers', 'config', 'lifetime', 'state']
  unit_tests += {'name': 'host-' + name, 'sources': files(name + '.c'), 'dependencies': host_dep}
endforeach
