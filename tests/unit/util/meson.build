foreach name : ['json']
  unit_tests += {'name': 'util-' + name, 'sources': files('test-' + name + '.c'), 'dependencies': util_dep}
endforeach
