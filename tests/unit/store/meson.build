store_rig_dep = declare_dependency(
  link_with: static_library('store-rig', 'store-rig.c', dependencies: store_dep),
  dependencies: store_dep,
)
foreach name : ['inbox', 'apps', 'erasure', 'sharing', 'salvage']
  unit_tests += {
    'name': 'store-' + name,
    'sources': files('test-' + name + '.c'),
    'dependencies': store_rig_dep,
  }
endforeach

unit_tests += {
  'name': 'store-upkeep',
  'sources': files('test-upkeep.c'),
  'dependencies': [store_rig_dep, core_dep, fake_clock_dep],
}
unit_tests += {
  'name': 'store-unclaimed',
  'sources': files('test-unclaimed.c'),
  'dependencies': secrets_dep,
}

shared_module(
  'power-cut',
  'power-cut.c',
  dependencies: gio_dep,
  gnu_symbol_visibility: 'default',
  override_options: ['b_sanitize=none'],
)
