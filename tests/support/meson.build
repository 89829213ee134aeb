executable('library-driver', 'library-driver.c', dependencies: client_lib_dep)
