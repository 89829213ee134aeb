# Built where its dependencies happen to be, and never installed.
example_gtk_dep = dependency('gtk4', version: '>= 4.8', required: false, include_type: 'system')
if example_gtk_dep.found()
  executable(
    'example-chat',
    'chat-api.c',
    'chat-window.c',
    'chat.c',
    dependencies: [client_lib_dep, example_gtk_dep, json_dep, soup_dep],
  )
endif
