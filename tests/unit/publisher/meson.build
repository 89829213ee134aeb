unit_tests += {
  'name': 'publisher',
  'sources': files('fake-broker.c', 'test-publisher.c'),
  'dependencies': [mqtt_notation_dep, publisher_dep],
}
