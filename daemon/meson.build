# In the order of their dependencies: a room may use those above it.
subdir('mqtt')
subdir('appwrite')
subdir('core')
subdir('net')
subdir('net/images')
subdir('store')
subdir('store/credentials')
subdir('desktop')
subdir('host')
subdir('bus')

push_relayd = executable(
  'push-relayd',
  'main.c',
  dependencies: [bus_dep, desktop_dep, host_dep, net_dep, store_dep],
  install: true,
)
