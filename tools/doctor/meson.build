# The checks that `push-relay doctor` and the settings window share.
doctor_deps = [appwrite_dep, client_lib_dep, config_dep, net_dep, util_dep]
doctor_dep = declare_dependency(
  link_with: static_library(
    'doctor',
    files('advice.c', 'app-query.c', 'checkup.c', 'desktop-checks.c', 'finding.c', 'probe.c'),
    include_directories: project_includes,
    dependencies: doctor_deps,
  ),
  include_directories: project_includes,
  dependencies: doctor_deps,
)
