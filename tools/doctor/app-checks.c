/* Judges an app's status. */
#include "config.h"

#include "tools/doctor/app-checks.h"

#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "util/app-name.h"

#include <glib/gi18n-lib.h>

static void
report (const DoctorReporter *reporter, DoctorGrade grade, const char *sentence, const char *cure)
{
  doctor_report (reporter, grade, reporter->app, sentence, cure);
}

static void
report_signed_out (const DoctorReporter *reporter)
{
  g_autofree char *known = doctor_advise_known_apps ();
  g_autofree char *login = doctor_advise_login (reporter->app);

  report (reporter, DOCTOR_FAILURE, _ ("Not signed in."), known != NULL ? known : login);
}

static void
report_uninstalled (const DoctorReporter *reporter)
{
  g_autofree char *command = doctor_command_for (reporter->app, "logout");
  g_autofree char *cure = g_strdup_printf (_ ("To remove it, run “%s”."), command);

  report (reporter, DOCTOR_WARNING,
          _ ("It is no longer installed, but its sign-in and messages are kept."), cure);
}

static void
check_state (const DoctorReporter *reporter, PushRelayStatus *status, gboolean broker_failed)
{
  const char *reason = push_relay_status_get_reason (status);
  g_autofree char *text = NULL;

  switch (push_relay_status_get_state (status)) {
  case PUSH_RELAY_STATE_CONNECTED:
    text = g_strdup_printf (_ ("Connected as %s."), push_relay_status_get_user_id (status));
    report (reporter, DOCTOR_OK, text, NULL);
    break;
  case PUSH_RELAY_STATE_NEEDS_CREDENTIAL:
    text = doctor_advise_login (reporter->app);
    report (reporter, DOCTOR_FAILURE, reason, text);
    break;
  case PUSH_RELAY_STATE_OFFLINE:
    if (broker_failed)
      report (reporter, DOCTOR_FAILURE, _ ("It is offline."), NULL);
    else
      report (reporter, DOCTOR_FAILURE, reason,
              _ ("That was its latest attempt. The daemon tries again within 5 minutes."));
    break;
  case PUSH_RELAY_STATE_IDLE:
    text = doctor_advise_subscribe (status);
    report (reporter, DOCTOR_WARNING, _ ("It has no subscriptions, so its sign-in is not in use."),
            text);
    break;
  default:
    report (reporter, DOCTOR_WARNING, _ ("It is still connecting."), NULL);
  }
}

/* Only the server knows whether the user has a phone, and the daemon asks it nothing unless it was
 * given a provider. */
static void
check_target (const DoctorReporter *reporter, PushRelayStatus *status)
{
  gboolean has_target = doctor_status_get_text (status, "target") != NULL;
  const char *error = doctor_status_get_text (status, "target-error");
  g_autoptr (PushRelayTopic) own = doctor_status_dup_own_topic (status);
  g_autofree char *sentence = NULL;

  if (error != NULL) {
    sentence = g_strdup_printf (has_target ? _ ("A call to Appwrite’s API failed: %s")
                                           : _ ("Its push target could not be made: %s"),
                                error);
    report (reporter, has_target ? DOCTOR_WARNING : DOCTOR_FAILURE, sentence, NULL);
  } else if (!has_target && doctor_status_get_text (status, "provider") != NULL) {
    report (reporter, DOCTOR_WARNING, _ ("Its push target is still being made."), NULL);
  } else if (!has_target && own != NULL && doctor_status_is_appwrite (status)) {
    sentence = g_strdup_printf (_ ("It has no push target. If %s also has a phone, Appwrite sends "
                                   "only to the phone."),
                                push_relay_status_get_user_id (status));
    report (reporter, DOCTOR_WARNING, sentence, doctor_advise_provider (reporter->app));
  }
}

static void
check_denied_topics (const DoctorReporter *reporter, PushRelayStatus *status)
{
  GListModel *topics = push_relay_status_get_subscriptions (status);
  g_autoptr (GString) denied = g_string_new (NULL);
  g_autofree char *sentence = NULL;

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (push_relay_topic_get_state (topic) == PUSH_RELAY_TOPIC_STATE_DENIED)
      g_string_append_printf (denied, "%s%s", denied->len > 0 ? ", " : "",
                              push_relay_topic_get_name (topic));
  }
  if (denied->len == 0)
    return;
  sentence = g_strdup_printf (_ ("The broker denies %s."), denied->str);
  report (reporter, DOCTOR_FAILURE, sentence,
          doctor_status_is_appwrite (status)
              ? _ ("Appwrite grants a topic by its id, and only to its subscribers. "
                   "“subscribe --join” makes the user one.")
              : _ ("Check this user’s access rights on the broker."));
}

static gboolean
asks_for_wake (PushRelayStatus *status)
{
  GListModel *topics = push_relay_status_get_subscriptions (status);

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (push_relay_options_get_wake (push_relay_topic_get_options (topic)))
      return TRUE;
  }
  return FALSE;
}

static void
check_wake (const DoctorReporter *reporter, PushRelayStatus *status, const char *const *activatable)
{
  g_autofree char *id = relay_app_name_dup_id (reporter->app);
  g_autofree char *cure = NULL;

  if (activatable == NULL || g_strv_contains (activatable, id) || !asks_for_wake (status))
    return;
  cure = g_strdup_printf (_ ("The app must install the D-Bus service file %s.service."), id);
  report (reporter, DOCTOR_WARNING,
          _ ("It asks to be started for its messages, but the session bus cannot start it."), cure);
}

static void
check_muting (const DoctorReporter *reporter, PushRelayStatus *status)
{
  g_autofree char *sentence = doctor_status_describe_muting (status);
  g_autofree char *command = doctor_command_for (reporter->app, "unmute");
  g_autofree char *cure = g_strdup_printf (_ ("To turn them on, run “%s”."), command);

  if (sentence != NULL)
    report (reporter, DOCTOR_WARNING, sentence, cure);
}

void
doctor_check_app (const DoctorReporter *reporter, PushRelayStatus *status, gboolean broker_failed,
                  const char *const *activatable)
{
  if (push_relay_status_get_state (status) == PUSH_RELAY_STATE_SIGNED_OUT) {
    report_signed_out (reporter);
  } else if (push_relay_status_get_uninstalled (status)) {
    report_uninstalled (reporter);
  } else if (push_relay_status_get_keyring_locked (status)) {
    /* The keyring's finding has the cure, and any other would mislead. */
    report (reporter, DOCTOR_FAILURE, _ ("It waits for the keyring."), NULL);
  } else {
    check_state (reporter, status, broker_failed);
    if (doctor_status_is_in_memory (status))
      report (reporter, DOCTOR_WARNING, doctor_explain_memory (), doctor_advise_memory ());
    if (push_relay_status_get_state (status) == PUSH_RELAY_STATE_CONNECTED ||
        push_relay_status_get_state (status) == PUSH_RELAY_STATE_IDLE)
      check_target (reporter, status);
    check_denied_topics (reporter, status);
    check_wake (reporter, status, activatable);
    check_muting (reporter, status);
  }
}
