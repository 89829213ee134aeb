"""tools/check-layout, on small trees of its own."""

import subprocess

import pytest

from support import paths

SOUND = {
    "common/util/text.h": "",
    "daemon/core/app/app.h": '#include "core/account/account.h"',
    "daemon/core/account/account.h": '#include "util/text.h"\n#include "config.h"',
    "daemon/store/table.h": "",
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    program = paths.SOURCE / "tools/check-layout"
    return subprocess.run([program], cwd=folder, capture_output=True, text=True, check=False)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("tools/cli/a.c", '#include "store/table.h"', "may not include daemon/store/table.h"),
        ("common/util/a.c", '#include "core/app/app.h"', "may not include"),
        ("daemon/core/a.c", '#include "store/table.h"', "may not include"),
        ("daemon/core/account/a.c", '#include "core/app/app.h"', "may not include"),
        ("daemon/core/account/account.c", '#include "core/app/app.h"', "circle"),
        ("tools/text.h", "", "has the name of"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, fault):
    result = check(tmp_path, SOUND | {name: text})
    assert result.returncode == 1
    assert fault in result.stderr
