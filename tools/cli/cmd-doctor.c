/* push-relay doctor: prints the findings of the checks as they come. Given an API key, it also
 * sends the app's user a silent push, and follows it through Appwrite to the daemon. */
#include "config.h"

#include "app-option.h"
#include "input.h"
#include "messaging.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "tools/doctor/checkup.h"
#include "tools/doctor/finding.h"

#include <glib/gi18n-lib.h>

#define ARRIVAL_TIMEOUT (10 * G_TIME_SPAN_SECOND)

typedef struct {
  DoctorReporter reporter;
  PushRelayClient *client; /* (owned) */
  PushRelayStatus *before; /* (owned) */
  AppwriteCaller server;   /* its connector is (owned) */
  char *message_id;        /* (owned) (nullable) */
  gint64 started;          /* wall time, as the daemon's time stamps are */
  gint64 arrived;          /* likewise; 0 until then */
  gint64 explained;        /* when the newest message came that is known to be another */
  guint64 cursor;          /* the last inbox entry that was looked at */
} RoundTrip;

static void
round_trip_clear (RoundTrip *self)
{
  g_free (self->message_id);
  g_clear_pointer (&self->server.connector, relay_net_connector_free);
  g_clear_object (&self->before);
  g_clear_object (&self->client);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RoundTrip, round_trip_clear)

/* Whether the command has signed in there: any other app could name one that collects API keys. */
static gboolean
has_trusted_endpoint (PushRelayStatus *status)
{
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) own = NULL;

  if (doctor_app_is_command (push_relay_status_get_app (status)))
    return TRUE;
  client = cli_app_new (NULL, NULL);
  own = cli_app_find_sign_in (client);
  return own != NULL && cli_app_has_endpoint (own, push_relay_status_get_endpoint (status));
}

static gboolean
prepare (RoundTrip *self, const char *app, const char *endpoint, GError **error)
{
  g_autoptr (PushRelayTopic) own = NULL;

  self->client = cli_app_new_signed_in (app, &self->before, error);
  if (self->client == NULL)
    return FALSE;
  self->server.project = push_relay_status_get_project (self->before);
  self->server.endpoint =
      endpoint != NULL ? endpoint : doctor_status_get_text (self->before, "endpoint");
  own = doctor_status_dup_own_topic (self->before);

  if (!doctor_status_is_appwrite (self->before))
    return cli_fail (error, _ ("It needs an Appwrite project, and this is a standard broker."));
  if (self->server.endpoint == NULL)
    return cli_fail (error, _ ("The app’s API endpoint is not known. Give it with --endpoint."));
  if (endpoint == NULL && !has_trusted_endpoint (self->before))
    return cli_fail (error,
                     _ ("The API key would go to %s, which the app has chosen. If that is your "
                        "server, give it with --endpoint."),
                     self->server.endpoint);
  if (own == NULL) {
    g_autofree char *cure = doctor_advise_subscribe (self->before);

    return cli_fail (error, "%s %s", _ ("The app does not get its user’s own messages."), cure);
  }
  self->explained = push_relay_status_get_last_received (self->before);
  self->server.connector = cli_connector_new (NULL, error);
  return self->server.connector != NULL;
}

static void
report_time (const RoundTrip *self, const char *step, gint64 time)
{
  g_autofree char *sentence = g_strdup_printf (
      _ ("After %ld ms."), (long) (MAX (time - self->started, 0) / G_TIME_SPAN_MILLISECOND));

  DOCTOR_REPORT (&self->reporter, DOCTOR_OK, step, sentence, NULL);
}

static gboolean
post (RoundTrip *self, GError **error)
{
  const PublisherEnvelope envelope = {.data = (char *) "{\"pushRelayDoctor\":true}",
                                      .priority = (char *) "normal"};
  const PublisherAudience audience = {
      .users = (char *[]){(char *) push_relay_status_get_user_id (self->before), NULL}};

  self->started = g_get_real_time ();
  self->message_id = cli_message_post (&self->server, &envelope, &audience, error);
  return self->message_id != NULL;
}

static gboolean
look_at_entry (PushRelayMessage *message, gpointer user_data, GError **error)
{
  RoundTrip *self = user_data;

  self->cursor = push_relay_message_get_entry_id (message);
  if (g_strcmp0 (push_relay_message_get_message_id (message), self->message_id) != 0) {
    self->explained = MAX (self->explained, push_relay_message_get_received (message));
    return TRUE;
  }
  self->arrived = push_relay_message_get_received (message);
  /* It is ours, and would only puzzle the app. */
  push_relay_client_acknowledge (self->client, message);
  return push_relay_client_flush_sync (self->client, NULL, error);
}

/* A running app may take the message before we see it, and one without an inbox never stores it.
 * So a message that the inbox does not account for counts as ours. */
static gboolean
has_arrived (PushRelayStatus *status, gpointer user_data)
{
  RoundTrip *self = user_data;
  gint64 last = push_relay_status_get_last_received (status);

  cli_inbox_read (self->client, self->cursor, look_at_entry, self, NULL);
  if (self->arrived == 0 && last > self->explained && last >= self->started)
    self->arrived = last;
  return self->arrived != 0;
}

static char *
explain_silence (PushRelayStatus *status)
{
  if (push_relay_status_get_state (status) != PUSH_RELAY_STATE_CONNECTED)
    return g_strdup (_ ("The app is not connected; see above."));
  if (doctor_status_get_text (status, "target") == NULL)
    return g_strjoin (" ", _ ("The user probably has a phone, which got it instead."),
                      doctor_advise_provider (push_relay_status_get_app (status)), NULL);
  return g_strdup_printf (_ ("Check that %s is the id of the project’s Appwrite push provider, and "
                             "that the broker belongs to this server."),
                          push_relay_status_get_provider (status));
}

static void
check_arrival (RoundTrip *self)
{
  const char *step = _ ("Arrived here");
  g_autoptr (GError) error = NULL;
  g_autoptr (PushRelayStatus) status =
      cli_app_wait_for_status (self->client, has_arrived, self, ARRIVAL_TIMEOUT, &error);
  g_autofree char *cure = status != NULL ? explain_silence (status) : NULL;

  if (status == NULL)
    DOCTOR_REPORT (&self->reporter, DOCTOR_FAILURE, step, error->message, NULL);
  else if (self->arrived != 0)
    report_time (self, step, self->arrived);
  else
    DOCTOR_REPORT (&self->reporter, DOCTOR_FAILURE, step, _ ("Not within 10 seconds."), cure);
}

/* Returns whether it may have been sent. */
static gboolean
check_delivery (RoundTrip *self)
{
  const char *step = _ ("Sent by Appwrite");
  g_auto (CliDelivery) delivery = cli_message_wait (&self->server, self->message_id);
  static const DoctorGrade grades[] = {
      [CLI_DELIVERY_UNKNOWN] = DOCTOR_WARNING,
      [CLI_DELIVERY_SENT] = DOCTOR_OK,
      [CLI_DELIVERY_FAILED] = DOCTOR_FAILURE,
  };

  DOCTOR_REPORT (&self->reporter, grades[delivery.state], step, delivery.reason, delivery.cure);
  return delivery.state != CLI_DELIVERY_FAILED;
}

/* `app` is NULL for the command's own, and `endpoint` for the one that the app signed in with. */
static void
check_round_trip (const char *app, const char *endpoint, const char *key, DoctorFindingFunc func,
                  gpointer user_data)
{
  g_auto (RoundTrip) self = {.reporter = {func, user_data},
                             .server = {.header = CLI_KEY_HEADER, .secret = key}};
  const char *step = _ ("Accepted by Appwrite");
  g_autoptr (GError) error = NULL;

  if (!prepare (&self, app, endpoint, &error)) {
    DOCTOR_REPORT (&self.reporter, DOCTOR_FAILURE, _ ("Not sent"), error->message, NULL);
    return;
  }
  if (!post (&self, &error)) {
    DOCTOR_REPORT (&self.reporter, DOCTOR_FAILURE, step, error->message, NULL);
    return;
  }
  report_time (&self, step, g_get_real_time ());
  if (check_delivery (&self))
    check_arrival (&self);
}

typedef struct {
  char *heading; /* (owned) (nullable) */
  gboolean failed;
} Printer;

/* An empty heading gives only the blank line. */
static void
print_heading (Printer *self, const char *heading)
{
  if (g_strcmp0 (heading, self->heading) == 0)
    return;
  g_free (self->heading);
  self->heading = g_strdup (heading);
  putchar ('\n');
  if (*heading != '\0') {
    cli_write (stdout, CLI_STYLE_STRONG, heading);
    putchar ('\n');
  }
}

static void
print_finding (const DoctorFinding *finding, gpointer user_data)
{
  Printer *self = user_data;

  if (finding->url != NULL || finding->app != NULL)
    print_heading (self, finding->url != NULL ? finding->url : "");
  cli_say_finding (finding, FALSE);
  /* The next check may be slow. */
  fflush (stdout);
  self->failed |= finding->grade == DOCTOR_FAILURE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_autofree char *key_file = NULL;
  g_autofree char *endpoint = NULL;
  const GOptionEntry entries[] = {
      {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &key_file,
       N_ ("Also send a silent push, with the API key in FILE"), "FILE"},
      {"endpoint", 0, 0, G_OPTION_ARG_STRING, &endpoint,
       N_ ("Send through this API (default: the command’s own)"), "URL"},
      {"app", 0, 0, G_OPTION_ARG_STRING, &app, N_ ("Only this app"), "ID"},
      {NULL},
  };
  g_autoptr (RelaySecret) key = NULL;
  Printer printer = {0};

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) || !cli_app_check_id (app, error))
    return FALSE;
  if (endpoint != NULL && key_file == NULL)
    return cli_usage_error (error, _ ("%s goes with %s."), "--endpoint", "--key-file");
  if (key_file != NULL &&
      (key = cli_unwrap (cli_read_secret (key_file, _ ("API key:"), error))) == NULL)
    return FALSE;

  doctor_check (app, NULL, print_finding, &printer);
  if (key != NULL) {
    print_heading (&printer, _ ("Test push"));
    check_round_trip (app, endpoint, key, print_finding, &printer);
  }
  g_free (printer.heading);
  return !printer.failed;
}

const CliSubcommand cli_subcommand_doctor = {
    .name = "doctor",
    .summary = N_ ("Find out why messages do not arrive"),
    .examples = "  push-relay doctor\n"
                "  push-relay doctor --app org.example.Shop --key-file api.key\n",
    .run = run,
};
