subdir('broker')
subdir('publisher')
subdir('cli')
