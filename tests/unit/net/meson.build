net_rig = files('certificate.c', 'rig.c')
foreach name : ['transport', 'websocket', 'reach']
  unit_tests += {
    'name': 'net-' + name,
    'sources': [files('test-' + name + '.c'), net_rig],
    'dependencies': [net_dep, crypto_dep],
  }
endforeach

unit_tests += {'name': 'net-monitors', 'sources': files('test-monitors.c'), 'dependencies': [net_dep]}
