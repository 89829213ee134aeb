rig_dependencies = [core_dep, fake_clock_dep, store_dep]
rig_dep = declare_dependency(
  link_with: static_library(
    'rig',
    'model.c',
    'network.c',
    'peer.c',
    'rig.c',
    'trace.c',
    dependencies: rig_dependencies,
  ),
  dependencies: rig_dependencies,
)

unit_tests += {
  'name': 'simulation',
  'sources': files('ledger.c', 'simulation.c'),
  'dependencies': rig_dep,
}
