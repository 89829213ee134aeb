/* Checks the desktop's services that the daemon relies on. */
#include "config.h"

#include "tools/doctor/desktop-checks.h"

#include <glib/gi18n-lib.h>

#define CALL_TIMEOUT_MS 10000
#define NOTIFICATIONS "org.freedesktop.Notifications"
#define NOTIFICATIONS_PATH "/org/freedesktop/Notifications"

/* NULL unless the object has that property, as a boolean. */
static GVariant *
query_boolean (GDBusConnection *bus, const char *name, const char *path, const char *interface,
               const char *property, GCancellable *cancellable)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, name, path, "org.freedesktop.DBus.Properties", "Get",
      g_variant_new ("(ss)", interface, property), G_VARIANT_TYPE ("(v)"), G_DBUS_CALL_FLAGS_NONE,
      CALL_TIMEOUT_MS, cancellable, NULL);
  g_autoptr (GVariant) value = NULL;

  if (reply != NULL)
    g_variant_get (reply, "(v)", &value);
  return value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE_BOOLEAN)
             ? g_steal_pointer (&value)
             : NULL;
}

static gboolean
server_has_flag (GDBusConnection *bus, const char *interface, const char *property,
                 GCancellable *cancellable)
{
  g_autoptr (GVariant) value =
      query_boolean (bus, NOTIFICATIONS, NOTIFICATIONS_PATH, interface, property, cancellable);

  return value != NULL && g_variant_get_boolean (value);
}

static gboolean
gnome_hides_banners (void)
{
  GSettingsSchemaSource *source = g_settings_schema_source_get_default ();
  g_autoptr (GSettingsSchema) schema =
      source != NULL
          ? g_settings_schema_source_lookup (source, "org.gnome.desktop.notifications", TRUE)
          : NULL;
  g_autoptr (GSettings) settings = NULL;

  if (schema == NULL)
    return FALSE;
  settings = g_settings_new_full (schema, NULL, NULL);
  return !g_settings_get_boolean (settings, "show-banners");
}

/* How to end Do Not Disturb, or NULL if it is off. No specification has it. */
static const char *
find_do_not_disturb (GDBusConnection *bus, const char *server, GCancellable *cancellable)
{
  if (g_str_equal (server, "gnome-shell"))
    return gnome_hides_banners () ? _ ("Turn it off in the top bar’s menu.") : NULL;
  if (g_str_equal (server, "dunst"))
    return server_has_flag (bus, "org.dunstproject.cmd0", "paused", cancellable)
               ? _ ("Run “dunstctl set-paused false”.")
               : NULL;
  return server_has_flag (bus, NOTIFICATIONS, "Inhibited", cancellable)
             ? _ ("Turn it off under Notifications in the system tray.")
             : NULL;
}

void
doctor_check_notifications (const DoctorReporter *reporter, GDBusConnection *bus,
                            GCancellable *cancellable)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, NOTIFICATIONS, NOTIFICATIONS_PATH, NOTIFICATIONS, "GetServerInformation", NULL,
      G_VARIANT_TYPE ("(ssss)"), G_DBUS_CALL_FLAGS_NONE, CALL_TIMEOUT_MS, cancellable, NULL);
  const char *server;
  const char *cure;

  if (reply == NULL) {
    doctor_report (reporter, DOCTOR_FAILURE, _ ("Notification server"), _ ("None answers."),
                   _ ("Start one, such as dunst or mako. Apps get their messages without it."));
    return;
  }
  g_variant_get_child (reply, 0, "&s", &server);
  doctor_report (reporter, DOCTOR_OK, _ ("Notification server"), server, NULL);

  cure = find_do_not_disturb (bus, server, cancellable);
  if (cure != NULL)
    doctor_report (reporter, DOCTOR_WARNING, _ ("Do Not Disturb"),
                   _ ("It is on, so notifications do not pop up."), cure);
}

void
doctor_check_keyring (const DoctorReporter *reporter, GDBusConnection *bus,
                      RelayCredentialStore store, gboolean blocks_apps, GCancellable *cancellable)
{
  const char *step = _ ("Keyring");
  g_autoptr (GVariant) locked =
      store != RELAY_CREDENTIAL_STORE_FILE || blocks_apps
          ? query_boolean (bus, "org.freedesktop.secrets",
                           "/org/freedesktop/secrets/aliases/default",
                           "org.freedesktop.Secret.Collection", "Locked", cancellable)
          : NULL;

  if (locked == NULL && blocks_apps)
    doctor_report (reporter, DOCTOR_FAILURE, step, _ ("None answers."),
                   _ ("Start the keyring that has the credentials."));
  else if (locked == NULL && store == RELAY_CREDENTIAL_STORE_KEYRING)
    doctor_report (reporter, DOCTOR_FAILURE, step, _ ("None answers."),
                   _ ("Start one, such as gnome-keyring, or set credential-store=file in "
                      "~/.config/push-relay/config.ini."));
  else if (locked == NULL)
    doctor_report (reporter, store == RELAY_CREDENTIAL_STORE_FILE ? DOCTOR_OK : DOCTOR_WARNING,
                   step, _ ("None is in use, so credentials are kept in private files."), NULL);
  else if (blocks_apps)
    doctor_report (reporter, DOCTOR_FAILURE, step, _ ("It is locked."),
                   _ ("Unlock it. The daemon then connects by itself, within a minute."));
  /* Not a failure: KWallet says so until a program asks, and then opens without a dialog. */
  else if (g_variant_get_boolean (locked))
    doctor_report (reporter, DOCTOR_WARNING, step,
                   _ ("It is locked, and may ask for its password when a credential is needed."),
                   NULL);
  else
    doctor_report (reporter, DOCTOR_OK, step, NULL, NULL);
}

GStrv
doctor_list_activatable_names (GDBusConnection *bus, GCancellable *cancellable)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus",
      "ListActivatableNames", NULL, G_VARIANT_TYPE ("(as)"), G_DBUS_CALL_FLAGS_NONE,
      CALL_TIMEOUT_MS, cancellable, NULL);
  GStrv names = NULL;

  if (reply != NULL)
    g_variant_get (reply, "(^as)", &names);
  return names;
}
