unit_tests += {'name': 'cli-output', 'sources': files('test-output.c'), 'dependencies': [cli_support_dep]}
