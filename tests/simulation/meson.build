rig_dependencies = [core_dep, fake_clock_dep, store_dep]
rig_dep = declare_dependency(
  link_with: static_library(
    'rig',
    'api-model.c',
    'broker-model.c',
    'network.c',
    'peer.c',
    'core-rig.c',
    'tickets.c',
    'trace.c',
    dependencies: rig_dependencies,
  ),
  dependencies: rig_dependencies,
)

unit_tests += {
  'name': 'simulation',
  'sources': files('actors.c', 'invariants.c', 'simulation.c'),
  'dependencies': rig_dep,
}
