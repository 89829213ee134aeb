"""Every text that a person reads is translated, and the installed programs use the translations.

After a change of wording: `meson compile -C build push-relay-update-po`, then edit po/*.po.
"""

import re
import subprocess

import pytest

from support import install, paths
from support.shop import TOPIC
from support.waiting import until

PO = paths.SOURCE / "po"
LANGUAGES = (PO / "LINGUAS").read_text().split()
KEYWORDS = {
    "_": "1",
    "N_": "1",
    "C_": "1c,2",
    "NC_": "1c,2",
    "ngettext": "1,2",
    "g_dngettext": "2,3",
}
MARKED = re.compile(rf"\b({'|'.join(KEYWORDS)})\s*\(")
# The kinds of file that xgettext reads, and what shows that one of them has a text.
SIGNS_OF_TEXT = {
    "*.[ch]": MARKED,
    "*.ui": re.compile(r"\btranslatable="),
    "*.desktop.in": re.compile(r"^Name=", re.MULTILINE),
    "*.metainfo.xml.in": re.compile(r"<summary>"),
}


def succeed(*argv):
    result = subprocess.run(argv, cwd=paths.SOURCE, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_potfiles_lists_the_files_that_have_texts():
    marked = [
        str(path.relative_to(paths.SOURCE))
        for folder in ("client-lib", "common", "daemon", "dbus", "tools")
        for pattern, sign in SIGNS_OF_TEXT.items()
        for path in (paths.SOURCE / folder).rglob(pattern)
        if sign.search(path.read_text())
    ]
    assert (PO / "POTFILES").read_text().split() == sorted(marked)


def test_linguas_lists_the_translations():
    assert sorted(path.stem for path in PO.glob("*.po")) == LANGUAGES


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_translation_is_missing_or_fuzzy(language, tmp_path):
    template, translation = tmp_path / "texts.pot", PO / f"{language}.po"
    keywords = [f"--keyword={name}:{arguments}" for name, arguments in KEYWORDS.items()]
    succeed("xgettext", "--from-code=UTF-8", *keywords, "-f", PO / "POTFILES", "-o", template)
    succeed("msgcmp", translation, template)
    succeed("msgfmt", "--check", "-o", tmp_path / "texts.mo", translation)


@pytest.mark.parametrize(
    ("locale", "button", "fold", "examples"),
    [
        ("de_DE", "Öffnen", r"\d+ weitere Benachrichtigungen", "Beispiele:"),
        ("es_ES", "Abrir", r"\d+ notificaciones más", "Ejemplos:"),
    ],
)
def test_the_installed_programs_speak_the_desktops_language(
    desktop,
    prefix,
    stopped_daemon,
    broker,
    notifications,
    monkeypatch,
    locale,
    button,
    fold,
    examples,
):
    locales = desktop.folder("locales")
    succeed("localedef", "-i", locale, "-f", "UTF-8", locales / f"{locale}.UTF-8")
    env = install.environment(prefix) | {"LOCPATH": str(locales), "LANG": f"{locale}.UTF-8"}
    assert examples in desktop.run(prefix / "bin/push-relay", "--help", env=env).stdout

    monkeypatch.setattr(paths, "DAEMON", prefix / "bin/push-relayd")
    shop = stopped_daemon.start(env=env).app()
    shop.sign_in(**broker.account())
    shop.subscribe()
    broker.publish(TOPIC, *["Hello"] * 50)
    until(lambda: [shown for shown in notifications.shown if re.fullmatch(fold, shown.body)])
    assert notifications.shown[0].actions == ["default", button]
