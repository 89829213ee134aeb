unit_tests += {'name': 'store-inbox', 'sources': files('test-inbox.c'), 'dependencies': store_dep}
