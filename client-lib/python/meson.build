# PyGObject finds overrides anywhere on Python's path. This is the folder of that path under the
# prefix or, where there is none, the one that PYTHONPATH would usually name.
find_folder = '''
import site, sys, sysconfig
prefix = sys.argv[1].rstrip("/")
on_path = [folder for folder in site.getsitepackages() if folder.startswith(prefix + "/lib")]
print([*on_path, sysconfig.get_path("purelib", "posix_prefix", {"base": prefix})][0])
'''
python_folder = run_command(
  find_program('/usr/bin/python3', 'python3'), '-c', find_folder, get_option('prefix'),
  check: true,
).stdout().strip()

install_data('PushRelay.py', install_dir: python_folder / 'gi' / 'overrides')
