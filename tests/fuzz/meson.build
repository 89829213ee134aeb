# Declared in every build, so that the linter knows how to compile them.
fuzz_programs = [executable('seeds', 'seeds.c', dependencies: mqtt_dep, build_by_default: false)]
foreach name : ['credential', 'decoder', 'envelope', 'session', 'url']
  fuzz_programs += executable(
    'fuzz-' + name,
    'fuzz-' + name + '.c',
    dependencies: [appwrite_dep, mqtt_dep],
    link_args: '-fsanitize=fuzzer',
    build_by_default: get_option('fuzzing'),
  )
endforeach

if get_option('fuzzing')
  alias_target('fuzzers', fuzz_programs)
endif
