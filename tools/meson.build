# A build of the library alone leaves the window out, unless it is asked for.
settings_option = get_option('settings').require(build_programs)
adwaita_dep = dependency('libadwaita-1', version: '>= 1.2', required: settings_option, include_type: 'system')
gtk_dep = dependency('gtk4', version: '>= 4.8', required: settings_option, include_type: 'system')
build_settings = adwaita_dep.found() and gtk_dep.found()

if get_option('tools') or build_settings
  subdir('doctor')
endif
if get_option('tools')
  subdir('broker')
  subdir('publisher')
  subdir('cli')
endif
if build_settings
  subdir('settings')
endif
