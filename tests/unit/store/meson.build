unit_tests += {'name': 'store-inbox', 'sources': files('inbox.c'), 'dependencies': store_dep}
