executable('app', 'bench-app.c', dependencies: gio_dep, build_by_default: false)
