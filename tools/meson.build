if get_option('tools')
  subdir('broker')
  subdir('publisher')
  subdir('doctor')
  subdir('cli')
endif
