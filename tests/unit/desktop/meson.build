desktop_rig = declare_dependency(
  link_with: static_library('desktop-rig', 'rig.c', dependencies: desktop_dep),
  dependencies: [desktop_dep, fake_clock_dep],
)
foreach name : ['content', 'desktop', 'images', 'queue']
  unit_tests += {
    'name': 'desktop-' + name,
    'sources': files(name + '.c'),
    'dependencies': desktop_rig,
  }
endforeach
