# `meson compile -C build push-relay-update-po` brings the .po files up to date with the sources.
i18n.gettext(meson.project_name(), preset: 'glib', args: ['--add-location=file'])
