net_rig = files('make-certificate.c', 'net-rig.c')
foreach name : ['transport', 'websocket', 'reach', 'http']
  unit_tests += {
    'name': 'net-' + name,
    'sources': [files('test-' + name + '.c'), net_rig],
    'dependencies': [net_dep, crypto_dep],
  }
endforeach
