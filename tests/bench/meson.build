executable('app', 'bench-app.c', dependencies: client_lib_dep, build_by_default: false)
