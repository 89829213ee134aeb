notifier_rig = declare_dependency(
  link_with: static_library('notifier-rig', 'notifier-rig.c', 'queue-rig.c', dependencies: notifications_dep),
  dependencies: [notifications_dep, fake_clock_dep],
)
foreach name : ['content', 'images', 'notifier', 'queue']
  unit_tests += {
    'name': 'notifications-' + name,
    'sources': files('test-' + name + '.c'),
    'dependencies': notifier_rig,
  }
endforeach
