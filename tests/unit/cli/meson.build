unit_tests += {'name': 'cli-output', 'sources': files('test-output.c'), 'dependencies': [cli_support_dep]}
unit_tests += {'name': 'cli-duration', 'sources': files('test-duration.c'), 'dependencies': [cli_support_dep]}
unit_tests += {'name': 'cli-discovery', 'sources': files('test-discovery.c'), 'dependencies': [doctor_dep]}
