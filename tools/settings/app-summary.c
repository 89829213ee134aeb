/* Puts an app and its state into words. */
#include "config.h"

#include "tools/settings/app-summary.h"

#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "util/app-name.h"

#include <gio/gdesktopappinfo.h>
#include <glib/gi18n.h>

static gboolean
is_command (PushRelayClient *client)
{
  return relay_app_name_has_id (push_relay_client_get_app (client), DOCTOR_COMMAND_APP);
}

GAppInfo *
settings_app_dup_info (PushRelayClient *client)
{
  g_autofree char *id = relay_app_name_dup_id (push_relay_client_get_app (client));
  g_autofree char *file = g_strconcat (id, ".desktop", NULL);

  return (GAppInfo *) g_desktop_app_info_new (file);
}

char *
settings_app_dup_name (PushRelayClient *client)
{
  const char *app = push_relay_client_get_app (client);
  const char *slash = strchr (app, '/');
  const char *name = is_command (client)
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
  g_autoptr (GAppInfo) info = settings_app_dup_info (client);
  GIcon *icon = info != NULL ? g_app_info_get_icon (info) : NULL;

  if (icon != NULL)
    return g_object_ref (icon);
  return g_themed_icon_new (is_command (client) ? SETTINGS_APP_ID : "application-x-executable");
}

gboolean
settings_is_own_topic (PushRelayClient *client, const char *topic)
{
  PushRelayStatus *status = push_relay_client_get_status (client);
  g_autofree char *own = g_strconcat ("users/", push_relay_status_get_user_id (status), NULL);

  return doctor_status_is_appwrite (status) && g_str_equal (topic, own);
}

const char *
settings_name_topic (PushRelayClient *client, const char *topic)
{
  return settings_is_own_topic (client, topic) ? _ ("Messages to You") : topic;
}

char *
settings_format_time (gint64 seconds)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (seconds);

  if (time == NULL)
    return g_strdup ("");
  if (g_date_time_get_year (time) != g_date_time_get_year (now))
    /* Translators: A time in another year, for g_date_time_format(): "Mar 5 2025, 14:30". */
    return g_date_time_format (time, _ ("%b %-d %Y, %H:%M"));
  if (g_date_time_get_day_of_year (time) != g_date_time_get_day_of_year (now))
    /* Translators: A time in this year, for g_date_time_format(): "Mar 5, 14:30". */
    return g_date_time_format (time, _ ("%b %-d, %H:%M"));
  /* Translators: A time of today, for g_date_time_format(): "14:30". */
  return g_date_time_format (time, _ ("%H:%M"));
}

char *
settings_describe_muting (PushRelayStatus *status)
{
  gint64 until = push_relay_status_get_muted_until (status);
  g_autofree char *time = settings_format_time (until);

  if (!push_relay_status_get_muted (status))
    return NULL;
  /* Translators: %s is a time, with or without a date. */
  return until > 0 ? g_strdup_printf (_ ("Muted until %s"), time) : g_strdup (_ ("Muted"));
}

static SettingsSummary
problem (DoctorGrade grade, const char *sentence, const char *cause, const char *cure,
         SettingsRemedy remedy)
{
  char *advice = g_strjoin ("\n\n", cure, cause != NULL && *cause != '\0' ? cause : NULL, NULL);

  return (SettingsSummary){grade, g_strdup (sentence), advice, remedy};
}

static SettingsSummary
fine (const char *sentence)
{
  return (SettingsSummary){DOCTOR_OK, g_strdup (sentence)};
}

static gboolean
has_denied_topic (PushRelayStatus *status)
{
  GListModel *topics = push_relay_status_get_subscriptions (status);

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (push_relay_topic_get_state (topic) == PUSH_RELAY_TOPIC_STATE_DENIED)
      return TRUE;
  }
  return FALSE;
}

static SettingsSummary
summarize_connected (PushRelayStatus *status)
{
  const char *target_error = doctor_status_get_text (status, "target-error");

  if (has_denied_topic (status))
    return problem (DOCTOR_WARNING, _ ("Some topics are refused"), NULL,
                    _ ("The server does not let this user have them. Open the app so that it can "
                       "renew its topics."),
                    SETTINGS_REMEDY_OPEN_APP);
  if (target_error != NULL)
    return problem (DOCTOR_WARNING, _ ("Some messages may not arrive"), target_error,
                    _ ("If this lasts, tell the app’s makers."), SETTINGS_REMEDY_CHECK);
  if (doctor_status_is_in_memory (status))
    return problem (DOCTOR_WARNING, _ ("Signed in only until you log out"), NULL,
                    _ ("Unlock the keyring so that the sign-in can be saved."),
                    SETTINGS_REMEDY_NONE);
  return fine (_ ("Receiving messages"));
}

static SettingsSummary
summarize_needs_credential (PushRelayClient *client)
{
  g_autofree char *login = doctor_advise_login (push_relay_client_get_app (client));

  if (push_relay_status_get_keyring_locked (push_relay_client_get_status (client)))
    return problem (DOCTOR_FAILURE, _ ("Waiting for the keyring"), NULL,
                    _ ("Unlock the keyring, which has the app’s sign-in. Messages then arrive "
                       "within a minute."),
                    SETTINGS_REMEDY_NONE);
  return problem (
      DOCTOR_FAILURE, _ ("Needs you to sign in again"), push_relay_client_get_reason (client),
      is_command (client) ? login : _ ("Open the app and sign in."), SETTINGS_REMEDY_OPEN_APP);
}

SettingsSummary
settings_summarize (PushRelayClient *client)
{
  PushRelayStatus *status = push_relay_client_get_status (client);
  const char *reason = push_relay_client_get_reason (client);

  if (push_relay_status_get_uninstalled (status))
    return problem (DOCTOR_WARNING, _ ("No longer installed"), NULL,
                    _ ("Its sign-in and messages are kept until you remove it here."),
                    SETTINGS_REMEDY_NONE);

  switch (push_relay_client_get_state (client)) {
  case PUSH_RELAY_STATE_CONNECTED:
    return summarize_connected (status);
  case PUSH_RELAY_STATE_NEEDS_CREDENTIAL:
    return summarize_needs_credential (client);
  case PUSH_RELAY_STATE_OFFLINE:
    return problem (DOCTOR_FAILURE, _ ("Cannot reach its server"), reason,
                    _ ("Check your network connection. Push Relay keeps trying."),
                    SETTINGS_REMEDY_CHECK);
  case PUSH_RELAY_STATE_UNAVAILABLE:
    return problem (DOCTOR_FAILURE, _ ("Push Relay is not running"), NULL,
                    _ ("No messages arrive until it is started."), SETTINGS_REMEDY_START_DAEMON);
  case PUSH_RELAY_STATE_IDLE:
    return fine (_ ("Signed in, but not asking for messages"));
  case PUSH_RELAY_STATE_SIGNED_OUT:
    return fine (_ ("Signed out"));
  default:
    return fine (_ ("Connecting…"));
  }
}

void
settings_summary_clear (SettingsSummary *self)
{
  g_clear_pointer (&self->sentence, g_free);
  g_clear_pointer (&self->advice, g_free);
}
