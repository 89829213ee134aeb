/* What the window calls apps, topics and times. */
#include "config.h"

#include "tools/settings/names.h"

#include "tools/doctor/app-query.h"
#include "util/desktop-file.h"

#include <glib/gi18n.h>
#include <langinfo.h>

char *
settings_app_dup_name (PushRelayClient *client)
{
  const char *app = push_relay_client_get_app (client);
  const char *slash = strchr (app, '/');
  const char *name = doctor_app_is_command (app)
                         ? _ ("Command Line")
                         : doctor_status_get_text (push_relay_client_get_status (client), "name");

  if (name == NULL)
    return g_strdup (app);
  if (slash == NULL)
    return g_strdup (name);
  /* Translators: An app's name, and the name of one of its accounts. */
  return g_strdup_printf (C_ ("app and profile", "%s (%s)"), name, slash + 1);
}

GIcon *
settings_app_dup_icon (PushRelayClient *client)
{
  const char *app = push_relay_client_get_app (client);
  g_autoptr (RelayDesktopFile) file = relay_desktop_file_find (app);
  GIcon *icon =
      file != NULL && file->icon != NULL ? g_icon_new_for_string (file->icon, NULL) : NULL;

  if (icon != NULL)
    return icon;
  return g_themed_icon_new (doctor_app_is_command (app) ? SETTINGS_APP_ID
                                                        : "application-x-executable");
}

gboolean
settings_is_own_topic (PushRelayClient *client, const char *topic)
{
  PushRelayStatus *status = push_relay_client_get_status (client);
  g_autofree char *own = g_strconcat ("users/", push_relay_status_get_user_id (status), NULL);

  return doctor_status_is_appwrite (status) && g_str_equal (topic, own);
}

const char *
settings_name_topic (PushRelayClient *client, PushRelayTopic *topic)
{
  const char *name = push_relay_topic_get_name (topic);
  const char *title = push_relay_options_get_title (push_relay_topic_get_options (topic));

  if (settings_is_own_topic (client, name))
    return _ ("Messages to You");
  return title != NULL && *title != '\0' ? title : name;
}

gboolean
settings_is_desktop (const char *name)
{
  const char *variable = g_getenv ("XDG_CURRENT_DESKTOP");
  g_auto (GStrv) names = g_strsplit (variable != NULL ? variable : "", ":", -1);

  return g_strv_contains ((const char *const *) names, name);
}

/* GNOME has a setting for it. The other desktops follow the locale. */
static gboolean
has_12_hour_clock (void)
{
  GSettingsSchemaSource *source = g_settings_schema_source_get_default ();
  g_autoptr (GSettingsSchema) schema =
      source != NULL && settings_is_desktop ("GNOME")
          ? g_settings_schema_source_lookup (source, "org.gnome.desktop.interface", TRUE)
          : NULL;

  if (schema == NULL)
    return g_regex_match_simple ("%[-_]?[rIl]", nl_langinfo (T_FMT), 0, 0);

  g_autoptr (GSettings) settings = g_settings_new_full (schema, NULL, NULL);
  g_autofree char *format = g_settings_get_string (settings, "clock-format");
  return g_str_equal (format, "12h");
}

char *
settings_format_time (gint64 seconds)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (seconds);

  if (time == NULL)
    return g_strdup ("");

  gboolean this_year = g_date_time_get_year (time) == g_date_time_get_year (now);
  /* Translators: For g_date_time_format(): "2:30 PM" and "14:30". */
  g_autofree char *clock =
      g_date_time_format (time, has_12_hour_clock () ? _ ("%-l:%M %p") : _ ("%H:%M"));
  if (this_year && g_date_time_get_day_of_year (time) == g_date_time_get_day_of_year (now))
    return g_steal_pointer (&clock);

  /* Translators: For g_date_time_format(): "Mar 5" and "Mar 5 2025". */
  g_autofree char *date = g_date_time_format (time, this_year ? _ ("%b %-d") : _ ("%b %-d %Y"));
  return g_strdup_printf (C_ ("date and time", "%s, %s"), date, clock);
}
