if get_option('tools')
  subdir('broker')
  subdir('publisher')
  subdir('cli')
endif
