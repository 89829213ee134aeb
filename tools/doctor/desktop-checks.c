/* Checks the desktop's services and settings that a notification depends on. */
#include "config.h"

#include "tools/doctor/desktop-checks.h"

#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "util/app-name.h"
#include "util/bus.h"
#include "util/desktop-file.h"

#include <glib/gi18n-lib.h>

#define CALL_TIMEOUT_MS 5000
#define NOTIFICATIONS "org.freedesktop.Notifications"
#define NOTIFICATIONS_PATH "/org/freedesktop/Notifications"
#define PERMISSIONS "org.freedesktop.impl.portal.PermissionStore"
#define GNOME_SERVER "gnome-shell"

/* The first value of the reply, or NULL. It never starts a notification server: without a display
 * that fails, and the bus then holds up every program's notifications for minutes. */
static GVariant *
call (GDBusConnection *bus, const char *name, const char *path, const char *interface,
      const char *method, GVariant *arguments, const char *reply_type)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, name, path, interface, method, arguments, G_VARIANT_TYPE (reply_type),
      g_str_equal (name, NOTIFICATIONS) ? G_DBUS_CALL_FLAGS_NO_AUTO_START : G_DBUS_CALL_FLAGS_NONE,
      CALL_TIMEOUT_MS, NULL, NULL);

  return reply != NULL ? g_variant_get_child_value (reply, 0) : NULL;
}

/* 1 or 0, and -1 unless the object has that property as a boolean. */
static int
query_flag (GDBusConnection *bus, const char *name, const char *path, const char *interface,
            const char *property)
{
  g_autoptr (GVariant) box = call (bus, name, path, "org.freedesktop.DBus.Properties", "Get",
                                   g_variant_new ("(ss)", interface, property), "(v)");
  g_autoptr (GVariant) value = box != NULL ? g_variant_get_variant (box) : NULL;

  return value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE_BOOLEAN)
             ? g_variant_get_boolean (value)
             : -1;
}

static gboolean
has_string (GVariant *list, const char *string)
{
  g_autofree const char **strings = list != NULL ? g_variant_get_strv (list, NULL) : NULL;

  return strings != NULL && g_strv_contains (strings, string);
}

static gboolean
bus_can_start (GDBusConnection *bus, const char *name)
{
  g_autoptr (GVariant) names = call (bus, RELAY_DBUS, "ListActivatableNames", NULL, "(as)");

  return has_string (names, name);
}

/* NULL if none runs. */
static char *
query_server_name (GDBusConnection *bus)
{
  g_autoptr (GVariant) name = call (bus, NOTIFICATIONS, NOTIFICATIONS_PATH, NOTIFICATIONS,
                                    "GetServerInformation", NULL, "(ssss)");

  return name != NULL ? g_variant_dup_string (name, NULL) : NULL;
}

static gboolean
gnome_has_turned_off (const char *schema_id, const char *path, const char *key)
{
  GSettingsSchemaSource *source = g_settings_schema_source_get_default ();
  g_autoptr (GSettingsSchema) schema =
      source != NULL ? g_settings_schema_source_lookup (source, schema_id, TRUE) : NULL;
  g_autoptr (GSettings) settings = schema != NULL ? g_settings_new_full (schema, NULL, path) : NULL;

  return settings != NULL && !g_settings_get_boolean (settings, key);
}

/* How to end Do Not Disturb, or NULL if it is off. No specification has it. */
static const char *
find_do_not_disturb (GDBusConnection *bus, const char *server)
{
  if (g_str_equal (server, GNOME_SERVER))
    return gnome_has_turned_off ("org.gnome.desktop.notifications", NULL, "show-banners")
               ? _ ("Turn it off in the top bar’s menu.")
               : NULL;
  if (g_str_equal (server, "dunst"))
    return query_flag (bus, NOTIFICATIONS, NOTIFICATIONS_PATH, "org.dunstproject.cmd0", "paused") >
                   0
               ? _ ("Run “dunstctl set-paused false”.")
               : NULL;
  return query_flag (bus, NOTIFICATIONS, NOTIFICATIONS_PATH, NOTIFICATIONS, "Inhibited") > 0
             ? _ ("Turn it off under Notifications in the system tray.")
             : NULL;
}

void
doctor_check_notifications (const DoctorReporter *to, GDBusConnection *bus)
{
  const char *step = _ ("Notifications");
  g_autofree char *server = query_server_name (bus);
  const char *cure = server != NULL ? find_do_not_disturb (bus, server) : NULL;

  if (cure != NULL)
    DOCTOR_REPORT (to, DOCTOR_WARNING, step, _ ("Do Not Disturb is on, so they do not pop up"),
                   cure);
  else if (server != NULL)
    DOCTOR_REPORT (to, DOCTOR_OK, step, _ ("The desktop shows them"), .detail = server);
  else if (bus_can_start (bus, NOTIFICATIONS))
    DOCTOR_REPORT (to, DOCTOR_WARNING, step, _ ("Nothing shows them at the moment"),
                   _ ("On a desktop, the first one starts the program that does."));
  else
    DOCTOR_REPORT (to, DOCTOR_FAILURE, step, _ ("Nothing on this desktop shows them"),
                   _ ("Start a notification server, such as dunst or mako. Apps get their messages "
                      "without it."));
}

static gboolean
any_is_stored_in (GPtrArray *apps, const char *store)
{
  for (guint i = 0; i < apps->len; i++) {
    if (g_strcmp0 (push_relay_status_get_credential_store (apps->pdata[i]), store) == 0)
      return TRUE;
  }
  return FALSE;
}

static gboolean
waits_for_keyring (gconstpointer status, gconstpointer unused)
{
  return push_relay_status_get_keyring_locked ((PushRelayStatus *) status);
}

/* The settings say where credentials should go. Where they are is in the apps' status. */
void
doctor_check_keyring (const DoctorReporter *to, GDBusConnection *bus, RelayCredentialStore store,
                      GPtrArray *apps)
{
  const char *step = _ ("Keyring");
  const char *in_files = _ ("None is in use, so sign-ins are kept in private files");
  gboolean blocks = g_ptr_array_find_with_equal_func (apps, NULL, waits_for_keyring, NULL);
  gboolean is_used =
      blocks || any_is_stored_in (apps, "keyring") || any_is_stored_in (apps, "memory");
  int locked;

  if (store == RELAY_CREDENTIAL_STORE_FILE && !is_used) {
    DOCTOR_REPORT (to, DOCTOR_OK, step, in_files);
    return;
  }
  locked = query_flag (bus, "org.freedesktop.secrets", "/org/freedesktop/secrets/aliases/default",
                       "org.freedesktop.Secret.Collection", "Locked");
  if (locked < 0 && is_used)
    DOCTOR_REPORT (to, blocks ? DOCTOR_FAILURE : DOCTOR_WARNING, step, _ ("None answers"),
                   _ ("Start the keyring, or log out and in again."));
  else if (locked < 0 && store != RELAY_CREDENTIAL_STORE_AUTO)
    DOCTOR_REPORT (to, DOCTOR_FAILURE, step, _ ("None answers"),
                   _ ("Start one, such as gnome-keyring, or set credential-store=file in "
                      "~/.config/push-relay/config.ini."));
  else if (locked < 0)
    DOCTOR_REPORT (to, DOCTOR_WARNING, step, in_files);
  else if (blocks)
    DOCTOR_REPORT (to, DOCTOR_FAILURE, step, _ ("It is locked, and apps wait for it"),
                   _ ("Unlock it. Messages then arrive within a minute."));
  else if (store != RELAY_CREDENTIAL_STORE_FILE && any_is_stored_in (apps, "file"))
    DOCTOR_REPORT (to, DOCTOR_WARNING, step, _ ("Some sign-ins are still in private files"),
                   _ ("They move to the keyring once it is unlocked."));
  /* Not a failure: KWallet says so until a program asks, and then opens without a dialog. */
  else if (locked > 0)
    DOCTOR_REPORT (to, DOCTOR_WARNING, step, _ ("It is locked, and may ask for its password"));
  else
    DOCTOR_REPORT (to, DOCTOR_OK, step, _ ("It is unlocked"));
}

/* GNOME Shell spells an id in lower case, with one hyphen for any other characters. */
static gboolean
gnome_has_switched_off (const char *id)
{
  g_autofree char *lower = g_ascii_strdown (id, -1);
  g_auto (GStrv) words = g_regex_split_simple ("[^a-z0-9]+", lower, 0, 0);
  g_autofree char *name = g_strjoinv ("-", words);
  g_autofree char *path =
      g_strdup_printf ("/org/gnome/desktop/notifications/application/%s/", name);

  return gnome_has_turned_off ("org.gnome.desktop.notifications.application", path, "enable");
}

/* GKeyFile refuses KDE's nested groups. */
static gboolean
plasma_has_switched_off (const char *id)
{
  g_autofree char *path = g_build_filename (g_get_user_config_dir (), "plasmanotifyrc", NULL);
  g_autofree char *pattern = g_strdup_printf (
      "^\\[Applications\\]\\[\\Q%s\\E\\]\\n(?:(?!\\[).*\\n)*?ShowPopups=false$", id);
  g_autofree char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) &&
         g_regex_match_simple (pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

DoctorFinding *
doctor_check_desktop_switch (GDBusConnection *bus, const char *app)
{
  g_autoptr (RelayDesktopFile) file = relay_desktop_file_find (app);
  g_autofree char *id = file != NULL ? g_strdup (file->id) : relay_app_name_dup_id (app);
  g_autofree char *server = query_server_name (bus);
  g_autoptr (GVariant) permission =
      call (bus, PERMISSIONS, "/org/freedesktop/impl/portal/PermissionStore", PERMISSIONS,
            "GetPermission", g_variant_new ("(sss)", "notifications", "notification", id), "(as)");

  if (!has_string (permission, "no") &&
      !(g_strcmp0 (server, GNOME_SERVER) == 0 && gnome_has_switched_off (id)) &&
      !(g_strcmp0 (server, "Plasma") == 0 && plasma_has_switched_off (id)))
    return NULL;
  return doctor_finding_copy (&(DoctorFinding){
      DOCTOR_WARNING, app, _ ("Its notifications are off in the desktop’s settings"),
      _ ("Turn them on there, under Notifications or Apps."),
      .remedy = DOCTOR_REMEDY_DESKTOP_SETTINGS, .app = app});
}

static gboolean
any_topic_has (PushRelayStatus *status, gboolean (*get_option) (PushRelayOptions *))
{
  GListModel *topics = push_relay_status_get_subscriptions (status);

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (get_option (push_relay_topic_get_options (topic)))
      return TRUE;
  }
  return FALSE;
}

static void
check_desktop_file (const DoctorReporter *to, GDBusConnection *bus, const char *id)
{
  const char *cure = _ ("If this lasts, tell the app’s makers.");
  g_autoptr (RelayDesktopFile) file = relay_desktop_file_find (id);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) command = file != NULL ? relay_desktop_file_get_command (file, &error) : NULL;
  g_autofree char *missing = g_strdup_printf (_ ("It has no desktop file %s.desktop."), id);

  if (command == NULL && !bus_can_start (bus, id))
    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL,
                   _ ("Clicks and buttons on its notifications cannot start it"), cure,
                   error != NULL ? error->message : missing);
  else if (file == NULL)
    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL,
                   _ ("Its notifications have neither its name nor its icon"), cure, missing);
}

void
doctor_check_presence (const DoctorReporter *to, GDBusConnection *bus, PushRelayStatus *status)
{
  g_autofree char *id = relay_app_name_dup_id (to->app);
  g_autoptr (DoctorFinding) switched_off = NULL;

  if (any_topic_has (status, push_relay_options_get_notifications)) {
    switched_off = doctor_check_desktop_switch (bus, to->app);
    if (switched_off != NULL)
      doctor_reporter_add (to, switched_off);
    if (!doctor_app_is_command (id))
      check_desktop_file (to, bus, id);
  } else if (g_list_model_get_n_items (push_relay_status_get_subscriptions (status)) > 0) {
    g_autofree char *hint = doctor_advise_command (_ ("To turn notifications on, run “%s”."),
                                                   to->app, "subscribe --notify [TOPIC]");

    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL, _ ("All its topics are silenced"),
                   _ ("The app gets its messages, but they give no notifications."), .hint = hint);
  }
  if (any_topic_has (status, push_relay_options_get_wake) && !bus_can_start (bus, id)) {
    g_autofree char *hint =
        g_strdup_printf (_ ("The app must install the D-Bus service file %s.service."), id);

    DOCTOR_REPORT (
        to, DOCTOR_WARNING, NULL,
        _ ("It asks to be started for its messages, but nothing can start it"),
        _ ("If this lasts, tell the app’s makers."),
        .hint = g_dbus_is_name (id) ? hint : _ ("Waking needs an id such as org.example.Shop."));
  }
}
