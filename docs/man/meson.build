rst2man = find_program('rst2man', 'rst2man.py', required: get_option('man'))
programs = get_option('daemon') ? ['push-relayd'] : []
programs += get_option('tools') ? ['push-relay', 'push-relay-broker'] : []
programs += build_settings ? ['push-relay-settings'] : []
foreach program : rst2man.found() ? programs : []
  custom_target(
    input: program + '.rst',
    output: program + '.1',
    command: [rst2man, '--strict', '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach
