/* push-relay status and trace: what the daemon knows of each app, and of the latest messages. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* For each app, unless it is the only one asked for. */
#define TOPICS_SHOWN 5
#define WAITING_DIGITS 6
#define GAP 2

/* The topics come last, as the only column whose characters can have any width. */
enum {
  COLUMN_APP,
  COLUMN_STATE,
  COLUMN_WAITING,
  N_COLUMNS
};

static CliStyle
style_of (PushRelayState state)
{
  switch (state) {
  case PUSH_RELAY_STATE_CONNECTED:
    return CLI_STYLE_GOOD;
  case PUSH_RELAY_STATE_OFFLINE:
    return CLI_STYLE_WARNING;
  case PUSH_RELAY_STATE_NEEDS_CREDENTIAL:
    return CLI_STYLE_BAD;
  default:
    return CLI_STYLE_PLAIN;
  }
}

static void
print_cell (const char *text, CliStyle style, int width)
{
  cli_write (stdout, style, text);
  printf ("%*s", MAX (width - (int) g_utf8_strlen (text, -1), 0), "");
}

static void
print_topic (PushRelayTopic *topic)
{
  const char *name = push_relay_topic_get_name (topic);
  gboolean denied = push_relay_topic_get_state (topic) == PUSH_RELAY_TOPIC_STATE_DENIED;
  gboolean notifies = push_relay_options_get_notifications (push_relay_topic_get_options (topic));
  g_autofree char *text =
      g_strdup_printf (denied ? _ ("%s (denied)") : (notifies ? "%s" : _ ("%s (silenced)")), name);

  cli_write (stdout, denied ? CLI_STYLE_BAD : CLI_STYLE_PLAIN, text);
}

/* One on each line, from the app's own line on. */
static void
print_topics (GListModel *topics, guint limit, int indent)
{
  guint count = g_list_model_get_n_items (topics);

  for (guint i = 0; i < count && i <= limit; i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);
    g_autofree char *more = g_strdup_printf ("… (+%u)", count - i);

    if (i > 0)
      printf ("\n%*s", indent, "");
    if (i == limit && count > limit + 1)
      cli_write (stdout, CLI_STYLE_FAINT, more);
    else
      print_topic (topic);
  }
  putchar ('\n');
}

static void
print_notes (PushRelayStatus *status)
{
  const char *name = doctor_status_get_text (status, "name");
  const char *user = push_relay_status_get_user_id (status);
  const char *url = push_relay_status_get_url (status);
  gint64 last = push_relay_status_get_last_received (status);
  g_autofree char *time = doctor_format_time (last / G_USEC_PER_SEC);
  g_autoptr (GPtrArray) findings = doctor_describe_app (status, doctor_format_time);

  if (name != NULL)
    cli_say (_ ("  %s, signed in as %s at %s"), name, user, url);
  else
    cli_say (_ ("  Signed in as %s at %s"), user, url);
  if (last > 0)
    cli_say (_ ("  Last message: %s"), time);
  for (guint i = 0; i < findings->len; i++) {
    const DoctorFinding *finding = findings->pdata[i];

    /* The first is the state, which the table has. */
    if (finding->grade != DOCTOR_OK && !(i == 0 && finding->minor))
      cli_say_finding (finding, TRUE);
  }
}

static void
print_app (PushRelayStatus *status, const int widths[N_COLUMNS], guint topic_limit)
{
  PushRelayState state = push_relay_status_get_state (status);
  GListModel *topics = push_relay_status_get_subscriptions (status);

  print_cell (push_relay_status_get_app (status), CLI_STYLE_PLAIN, widths[COLUMN_APP]);
  print_cell (doctor_status_get_text (status, "state"), style_of (state), widths[COLUMN_STATE]);
  printf ("%-*" G_GUINT64_FORMAT,
          g_list_model_get_n_items (topics) > 0 ? widths[COLUMN_WAITING] : 0,
          push_relay_status_get_pending (status));
  print_topics (topics, topic_limit,
                widths[COLUMN_APP] + widths[COLUMN_STATE] + widths[COLUMN_WAITING]);
  if (state != PUSH_RELAY_STATE_SIGNED_OUT)
    print_notes (status);
}

static void
widen (int *width, const char *cell)
{
  *width = MAX (*width, (int) g_utf8_strlen (cell, -1) + GAP);
}

static void
print_table (GPtrArray *apps, guint topic_limit)
{
  const char *headings[N_COLUMNS] = {_ ("APP"), _ ("STATE"), _ ("WAITING")};
  int widths[N_COLUMNS] = {[COLUMN_WAITING] = WAITING_DIGITS + GAP};

  for (guint i = 0; i < apps->len; i++) {
    widen (&widths[COLUMN_APP], push_relay_status_get_app (apps->pdata[i]));
    widen (&widths[COLUMN_STATE], doctor_status_get_text (apps->pdata[i], "state"));
  }
  for (int column = 0; column < N_COLUMNS; column++) {
    widen (&widths[column], headings[column]);
    print_cell (headings[column], CLI_STYLE_STRONG, widths[column]);
  }
  cli_write (stdout, CLI_STYLE_STRONG, _ ("TOPICS"));
  putchar ('\n');
  for (guint i = 0; i < apps->len; i++)
    print_app (apps->pdata[i], widths, topic_limit);
}

/* With the keys of GetStatus, so that a later daemon's new ones show too. */
static void
print_json (GPtrArray *apps)
{
  putchar ('[');
  for (guint i = 0; i < apps->len; i++) {
    g_autoptr (JsonNode) status =
        json_gvariant_serialize (push_relay_status_get_variant (apps->pdata[i]));
    g_autofree char *text = NULL;

    json_object_set_string_member (json_node_get_object (status), "app",
                                   push_relay_status_get_app (apps->pdata[i]));
    text = cli_json_to_line (json_node_get_object (status), NULL, i + 1 < apps->len ? "," : "");
    fputs (text, stdout);
  }
  puts ("]");
}

static gboolean
run_status (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_ ("Print JSON")},
      {"app", 0, 0, G_OPTION_ARG_STRING, &app, N_ ("Only this app"), "ID"},
      {NULL},
  };
  g_autoptr (GPtrArray) apps = NULL;
  g_autofree char *hint = doctor_advise_login (NULL);

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) || !cli_app_check_id (app, error) ||
      (apps = doctor_query_apps (app, NULL, error)) == NULL)
    return FALSE;
  if (json)
    print_json (apps);
  else if (apps->len > 0)
    print_table (apps, app != NULL ? G_MAXUINT : TOPICS_SHOWN);
  else
    cli_say ("%s %s", _ ("No app is signed in."), hint);
  if (!json && app != NULL &&
      push_relay_status_get_state (apps->pdata[0]) == PUSH_RELAY_STATE_SIGNED_OUT)
    cli_app_suggest_known (app);
  return TRUE;
}

const CliSubcommand cli_subcommand_status = {
    .name = "status",
    .summary = N_ ("Show each app’s state, topics and waiting messages"),
    .examples = "  push-relay status\n"
                "  push-relay status --app org.example.Shop --json\n",
    .run = run_status,
};

static void
print_fates (GVariantIter *fates)
{
  const char *app, *topic, *id, *fate;
  gint64 time;

  while (g_variant_iter_next (fates, "(x&s&s&s&s)", &time, &app, &topic, &id, &fate)) {
    g_autoptr (GDateTime) date = g_date_time_new_from_unix_local (time / G_USEC_PER_SEC);
    g_autofree char *when = g_date_time_format (date, "%F %T");

    cli_say ("%s  %s  %s  %s  %s", when, *app != '\0' ? app : "-", topic, *id != '\0' ? id : "-",
             fate);
  }
}

/* Only a signal ends it, as it holds nothing that would have to be saved. */
static gboolean
run_trace (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  const GOptionEntry entries[] = {
      {"app", 0, 0, G_OPTION_ARG_STRING, &app, N_ ("Only this app"), "ID"},
      {NULL},
  };
  g_autoptr (PushRelayClient) client = NULL;
  guint64 position = 0;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (client = app != NULL ? cli_app_new_signed_in (app, NULL, error)
                            : cli_app_new (NULL, error)) == NULL)
    return FALSE;
  if (isatty (STDERR_FILENO))
    cli_note (_ ("Waiting for messages. Press Ctrl-C to stop."));
  while (cli_flush (error)) {
    g_autoptr (GVariant) reply =
        push_relay_client_trace_sync (client, app == NULL, position, NULL, error);
    g_autoptr (GVariantIter) fates = NULL;

    /* A daemon that was there may be restarting. Its successor's positions are greater. */
    if (position != 0 && g_error_matches (*error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE)) {
      g_clear_error (error);
      g_usleep (G_USEC_PER_SEC);
      g_object_unref (client);
      if ((client = cli_app_new (app, error)) != NULL)
        continue;
    }
    if (reply == NULL)
      break;
    g_variant_get (reply, "(a(xssss)t)", &fates, &position);
    print_fates (fates);
  }
  return FALSE;
}

const CliSubcommand cli_subcommand_trace = {
    .name = "trace",
    .summary = N_ ("Show what became of the latest messages, and follow new ones"),
    .examples = "  push-relay trace\n"
                "  push-relay trace --app org.example.Shop\n",
    .run = run_trace,
};
