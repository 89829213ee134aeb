/* The one mapping from an app's status to sentences. */
#include "config.h"

#include "tools/doctor/advice.h"

#include "tools/doctor/app-query.h"

#include <glib/gi18n-lib.h>

/* For how long a possible loss of messages is worth a word. */
#define MISSED_SHOWN_FOR (7 * G_TIME_SPAN_DAY)

/* `format` has one %s, for the command line that runs `subcommand` for the app. */
char *
doctor_advise_command (const char *format, const char *app, const char *subcommand)
{
  gboolean is_own = app == NULL || g_str_equal (app, DOCTOR_COMMAND_APP);
  g_autofree char *command =
      g_strconcat ("push-relay ", subcommand, is_own ? NULL : " --app ", app, NULL);
  GString *sentence = g_string_new (format);

  g_string_replace (sentence, "%s", command, 1);
  return g_string_free (sentence, FALSE);
}

char *
doctor_advise_login (const char *app)
{
  return doctor_advise_command (_ ("To sign in, run “%s”."), app, "login");
}

char *
doctor_advise_subscribe (PushRelayStatus *status)
{
  /* On a standard broker, a user has no topic of their own. */
  return doctor_advise_command (
      _ ("To get messages, run “%s”."), push_relay_status_get_app (status),
      doctor_status_is_appwrite (status) ? "subscribe" : "subscribe TOPIC");
}

const char *
doctor_advise_provider (const char *app)
{
  if (app == NULL || doctor_app_is_command (app))
    return _ ("Sign in with --provider and the id of the project’s Appwrite push provider.");
  return _ ("The app must give the id of the project’s Appwrite push provider when it signs in.");
}

char *
doctor_advise_known_apps (void)
{
  g_auto (GStrv) ids = doctor_list_apps (NULL, NULL);
  g_autofree char *list = NULL;

  if (ids == NULL || *ids == NULL)
    return NULL;
  list = g_strjoinv (", ", ids);
  return g_strdup_printf (_ ("Known apps for --app: %s."), list);
}

char *
doctor_format_time (gint64 seconds)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (seconds);

  return time != NULL ? g_date_time_format (time, "%F %R") : g_strdup ("?");
}

char *
doctor_describe_muting (PushRelayStatus *status, DoctorTimeFunc format_time)
{
  gint64 until = push_relay_status_get_muted_until (status);
  g_autofree char *time = format_time (until);

  if (!push_relay_status_get_muted (status))
    return NULL;
  /* Translators: %s is a time, with or without a date. */
  return until > 0 ? g_strdup_printf (_ ("Muted until %s"), time) : g_strdup (_ ("Muted"));
}

DoctorFinding *
doctor_describe_stopped_daemon (const GError *cause)
{
  return doctor_finding_copy (&(DoctorFinding){
      DOCTOR_FAILURE, _ ("Service"), _ ("Push Relay is not running"),
      _ ("No messages arrive until it is started."), cause != NULL ? cause->message : NULL,
      .remedy = DOCTOR_REMEDY_START_DAEMON});
}

DoctorFinding *
doctor_describe_network (PushRelayStatus *status)
{
  if (!push_relay_status_get_machine_offline (status))
    return NULL;
  return doctor_finding_copy (
      &(DoctorFinding){DOCTOR_FAILURE, _ ("Network"), _ ("This computer is offline"),
                       _ ("Messages arrive again when it is back online.")});
}

static char *
describe_sign_in (PushRelayStatus *status)
{
  const char *store = push_relay_status_get_credential_store (status);
  const char *user = push_relay_status_get_user_id (status);

  if (g_strcmp0 (store, "keyring") == 0)
    return g_strdup_printf (_ ("User %s, whose credential is in the keyring."), user);
  if (g_strcmp0 (store, "file") == 0)
    return g_strdup_printf (_ ("User %s, whose credential is in a private file."), user);
  return g_strdup_printf (_ ("User %s, whose credential is not stored."), user);
}

static void
describe_state (const DoctorReporter *to, PushRelayStatus *status)
{
  const char *reason = doctor_status_get_text (status, "reason");
  g_autofree char *login = doctor_advise_login (to->app);
  g_autoptr (DoctorFinding) network = doctor_describe_network (status);
  g_autofree char *text = NULL;

  switch (push_relay_status_get_state (status)) {
  case PUSH_RELAY_STATE_CONNECTED:
    text = describe_sign_in (status);
    DOCTOR_REPORT (to, DOCTOR_OK, NULL, _ ("Receiving messages"), .detail = text);
    break;
  case PUSH_RELAY_STATE_NEEDS_CREDENTIAL:
    if (push_relay_status_get_keyring_locked (status))
      DOCTOR_REPORT (to, DOCTOR_FAILURE, NULL, _ ("Waiting for the keyring"),
                     _ ("Unlock the keyring, which has the app’s sign-in. Messages then arrive "
                        "within a minute."));
    else
      DOCTOR_REPORT (to, DOCTOR_FAILURE, NULL, _ ("Needs you to sign in again"),
                     _ ("Open the app and sign in."), reason, login, DOCTOR_REMEDY_OPEN_APP);
    break;
  case PUSH_RELAY_STATE_OFFLINE:
    if (network != NULL)
      DOCTOR_REPORT (to, DOCTOR_FAILURE, NULL, network->sentence, network->cure);
    else
      DOCTOR_REPORT (to, DOCTOR_FAILURE, NULL, _ ("Cannot reach its server"),
                     _ ("Check your network connection. Push Relay keeps trying."), reason,
                     .remedy = DOCTOR_REMEDY_CHECK);
    break;
  case PUSH_RELAY_STATE_IDLE:
    text = doctor_advise_subscribe (status);
    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL, _ ("Signed in, but not asking for messages"),
                   .hint = text, .minor = TRUE);
    break;
  case PUSH_RELAY_STATE_SIGNED_OUT:
    DOCTOR_REPORT (to, DOCTOR_FAILURE, NULL, _ ("Signed out"), .hint = login, .minor = TRUE);
    break;
  default:
    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL, _ ("Connecting…"), .minor = TRUE);
  }
}

static void
describe_topics (const DoctorReporter *to, PushRelayStatus *status)
{
  GListModel *topics = push_relay_status_get_subscriptions (status);
  g_autoptr (GString) denied = g_string_new (NULL);
  g_autofree char *detail = NULL;

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (push_relay_topic_get_state (topic) == PUSH_RELAY_TOPIC_STATE_DENIED)
      g_string_append_printf (denied, "%s%s", denied->len > 0 ? ", " : "",
                              push_relay_topic_get_name (topic));
  }
  if (denied->len == 0)
    return;
  detail = g_strdup_printf (_ ("The broker denies %s."), denied->str);
  DOCTOR_REPORT (to, DOCTOR_FAILURE, NULL, _ ("Some topics are refused"),
                 _ ("The server does not let this user have them. Open the app so that it can "
                    "renew its topics."),
                 detail,
                 doctor_status_is_appwrite (status)
                     ? _ ("Appwrite grants a topic by its id, and only to its subscribers. "
                          "“subscribe --join” makes the user one.")
                     : _ ("Check this user’s access rights on the broker."),
                 DOCTOR_REMEDY_OPEN_APP);
}

static void
describe_target (const DoctorReporter *to, PushRelayStatus *status)
{
  gboolean has_target = doctor_status_get_text (status, "target") != NULL;
  const char *error = doctor_status_get_text (status, "target-error");
  g_autofree char *detail = NULL;

  /* An app that is offline or refused has this error for the same cause. */
  if (error == NULL || push_relay_status_get_state (status) == PUSH_RELAY_STATE_OFFLINE ||
      push_relay_status_get_state (status) == PUSH_RELAY_STATE_NEEDS_CREDENTIAL)
    return;
  detail = g_strdup_printf (has_target ? _ ("A call to Appwrite’s API failed: %s")
                                       : _ ("Its push target could not be made: %s"),
                            error);
  DOCTOR_REPORT (to, has_target ? DOCTOR_WARNING : DOCTOR_FAILURE, NULL,
                 _ ("Some messages may not arrive"), _ ("If this lasts, tell the app’s makers."),
                 detail, .remedy = DOCTOR_REMEDY_CHECK);
}

static void
describe_losses (const DoctorReporter *to, PushRelayStatus *status, DoctorTimeFunc format_time)
{
  gint64 missed = push_relay_status_get_missed (status);
  unsigned long long dropped = push_relay_status_get_dropped (status);
  g_autofree char *time = format_time (missed / G_USEC_PER_SEC);
  g_autofree char *sentence = g_strdup_printf (_ ("Messages from before %s may be missing"), time);
  g_autofree char *detail =
      g_strdup_printf (_ ("Unread messages dropped from the inbox: %llu"), dropped);

  if (missed > g_get_real_time () - MISSED_SHOWN_FOR)
    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL, sentence, _ ("Open the app to catch up."),
                   dropped > 0 ? detail : NULL, .remedy = DOCTOR_REMEDY_OPEN_APP, .minor = TRUE);
}

/* The command's app has no window to open, so what to type is its cure. */
static void
add_finding (const DoctorFinding *finding, gpointer findings)
{
  DoctorFinding fitted = *finding;

  if (finding->remedy == DOCTOR_REMEDY_OPEN_APP && doctor_app_is_command (finding->app)) {
    fitted.cure = g_steal_pointer (&fitted.hint);
    fitted.remedy = DOCTOR_REMEDY_NONE;
  }
  doctor_findings_add (&fitted, findings);
}

GPtrArray *
doctor_describe_app (PushRelayStatus *status, DoctorTimeFunc format_time)
{
  GPtrArray *findings = doctor_findings_new ();
  const DoctorReporter to = {add_finding, findings, doctor_status_get_text (status, "url"),
                             push_relay_status_get_app (status)};
  g_autofree char *muting = doctor_describe_muting (status, format_time);
  g_autofree char *hint = NULL;

  if (push_relay_status_get_uninstalled (status)) {
    hint = doctor_advise_command (_ ("To remove it, run “%s”."), to.app, "logout");
    DOCTOR_REPORT (&to, DOCTOR_WARNING, NULL, _ ("No longer installed"),
                   _ ("Its sign-in and messages are kept until it is signed out."), .hint = hint);
    return findings;
  }
  describe_state (&to, status);
  describe_topics (&to, status);
  describe_target (&to, status);
  if (doctor_status_is_in_memory (status))
    DOCTOR_REPORT (&to, DOCTOR_WARNING, NULL, _ ("Signed in only until you log out"),
                   _ ("Unlock the keyring so that the sign-in can be saved."),
                   .hint = _ ("To do without a keyring, set credential-store=file in "
                              "~/.config/push-relay/config.ini and sign in again."));
  describe_losses (&to, status, format_time);
  if (muting != NULL) {
    hint = doctor_advise_command (_ ("To turn notifications on, run “%s”."), to.app, "unmute");
    DOCTOR_REPORT (&to, DOCTOR_WARNING, NULL, muting, .hint = hint, .minor = TRUE);
  }
  return findings;
}

DoctorFinding *
doctor_summarize_app (PushRelayStatus *status)
{
  g_autoptr (GPtrArray) findings = doctor_describe_app (status, doctor_format_time);
  DoctorFinding *state = findings->pdata[0];

  for (guint i = 0; i < findings->len; i++) {
    const DoctorFinding *finding = findings->pdata[i];

    if (finding->grade != DOCTOR_OK && !finding->minor)
      return g_ptr_array_steal_index (findings, i);
  }
  state->grade = DOCTOR_OK;
  return g_ptr_array_steal_index (findings, 0);
}
