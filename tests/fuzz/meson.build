if not get_option('fuzzing')
  subdir_done()
endif

fuzz_programs = [executable('seeds', 'seeds.c', dependencies: mqtt_dep)]
foreach name : ['credential', 'decoder', 'envelope', 'session', 'url']
  fuzz_programs += executable(
    'fuzz-' + name,
    name + '.c',
    dependencies: [appwrite_dep, mqtt_dep],
    link_args: '-fsanitize=fuzzer',
  )
endforeach
alias_target('fuzzers', fuzz_programs)
