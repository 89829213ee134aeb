# `meson compile -C build push-relay-update-po` brings the .po files up to date with the sources.
# Without line numbers, they change only when a text does.
i18n.gettext(
  meson.project_name(),
  args: [
    '--from-code=UTF-8', '--add-comments=Translators', '--add-location=file',
    '--keyword=_', '--keyword=N_', '--keyword=C_:1c,2', '--keyword=NC_:1c,2',
    '--keyword=g_dngettext:2,3',
  ],
)
