mqtt_notation_dep = declare_dependency(
  link_with: static_library('mqtt-notation', 'notation.c', dependencies: mqtt_dep),
  dependencies: mqtt_dep,
)

foreach name : ['keep-alive', 'session', 'stream', 'topic', 'vectors']
  unit_tests += {
    'name': 'mqtt-' + name,
    'sources': files('test-' + name + '.c', 'scripted-server.c'),
    'dependencies': [mqtt_notation_dep],
  }
endforeach
