notifier_rig = declare_dependency(
  link_with: static_library('notifier-rig', 'notifier-rig.c', dependencies: notifications_dep),
  dependencies: [notifications_dep, fake_clock_dep],
)
foreach name, rigs : {
  'content': [],
  'desktop-file': [],
  'images': [],
  'notifier': ['desktop-rig.c'],
  'queue': ['queue-rig.c'],
}
  unit_tests += {
    'name': 'notifications-' + name,
    'sources': files('test-' + name + '.c', rigs),
    'dependencies': notifier_rig,
  }
endforeach
