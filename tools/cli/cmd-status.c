/* push-relay status: what the daemon knows of each app. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"

#include <glib/gi18n-lib.h>

/* For each app, unless it is the only one asked for. */
#define TOPICS_SHOWN 5
#define GAP 2

typedef enum {
  COLUMN_APP,
  COLUMN_STATE,
  COLUMN_WAITING,
  COLUMN_TOPICS, /* last, as the only one whose characters can have any width */
  N_COLUMNS,
} Column;

typedef struct {
  char *cells[N_COLUMNS]; /* (owned) (nullable) */
  CliStyle styles[N_COLUMNS];
  char *note; /* (owned) (nullable): a line across all columns, in place of the cells */
} Row;

static void
row_clear (gpointer data)
{
  Row *row = data;

  for (Column column = 0; column < N_COLUMNS; column++)
    g_free (row->cells[column]);
  g_free (row->note);
}

/* Valid until the next is added. */
static Row *
add_row (GArray *rows)
{
  g_array_set_size (rows, rows->len + 1);
  return &g_array_index (rows, Row, rows->len - 1);
}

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
set_topic (Row *row, PushRelayTopic *topic)
{
  const char *name = push_relay_topic_get_name (topic);

  if (push_relay_topic_get_state (topic) == PUSH_RELAY_TOPIC_STATE_DENIED) {
    row->cells[COLUMN_TOPICS] = g_strdup_printf (_ ("%s (denied)"), name);
    row->styles[COLUMN_TOPICS] = CLI_STYLE_BAD;
  } else if (!push_relay_options_get_notifications (push_relay_topic_get_options (topic))) {
    row->cells[COLUMN_TOPICS] = g_strdup_printf (_ ("%s (silenced)"), name);
  } else {
    row->cells[COLUMN_TOPICS] = g_strdup (name);
  }
}

/* One on each row, from the app's own row on. */
static void
add_topics (GArray *rows, PushRelayStatus *status, guint limit)
{
  GListModel *topics = push_relay_status_get_subscriptions (status);
  guint count = g_list_model_get_n_items (topics);

  for (guint i = 0; i < count && i <= limit; i++) {
    Row *row = i == 0 ? &g_array_index (rows, Row, rows->len - 1) : add_row (rows);
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (i == limit && count > limit + 1) {
      row->cells[COLUMN_TOPICS] = g_strdup_printf ("… (+%u)", count - limit);
      row->styles[COLUMN_TOPICS] = CLI_STYLE_FAINT;
    } else {
      set_topic (row, topic);
    }
  }
}

static void add_note (GArray *rows, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
add_note (GArray *rows, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  add_row (rows)->note = g_strdup_vprintf (format, args);
  va_end (args);
}

/* NULL for 0, which means never. */
static char *
format_time (gint64 microseconds)
{
  g_autoptr (GDateTime) time =
      microseconds > 0 ? g_date_time_new_from_unix_local (microseconds / G_USEC_PER_SEC) : NULL;

  return time != NULL ? g_date_time_format (time, "%F %T") : NULL;
}

static void
add_account_notes (GArray *rows, PushRelayStatus *status)
{
  const char *name = doctor_status_get_text (status, "name");
  const char *user = push_relay_status_get_user_id (status);
  const char *url = push_relay_status_get_url (status);
  g_autofree char *last = format_time (push_relay_status_get_last_received (status));

  if (name != NULL)
    add_note (rows, _ ("%s, signed in as %s at %s"), name, user, url);
  else
    add_note (rows, _ ("Signed in as %s at %s"), user, url);
  if (last != NULL)
    add_note (rows, _ ("Last message: %s"), last);
}

static void
add_problem_notes (GArray *rows, PushRelayStatus *status)
{
  const char *reason = doctor_status_get_text (status, "reason");
  const char *target_error = doctor_status_get_text (status, "target-error");
  g_autofree char *muting = doctor_status_describe_muting (status);
  g_autofree char *missed = format_time (push_relay_status_get_missed (status));
  guint64 dropped = push_relay_status_get_dropped (status);

  if (reason != NULL)
    add_note (rows, "%s", reason);
  if (target_error != NULL)
    add_note (rows, _ ("A call to Appwrite’s API failed: %s"), target_error);
  if (doctor_status_is_in_memory (status))
    add_note (rows, "%s", doctor_explain_memory ());
  if (push_relay_status_get_uninstalled (status))
    add_note (rows, _ ("It is no longer installed, but its sign-in and messages are kept."));
  if (muting != NULL)
    add_note (rows, "%s", muting);
  if (missed != NULL)
    add_note (rows, _ ("Messages from before %s may be missing."), missed);
  if (dropped > 0)
    add_note (rows, _ ("Unread messages dropped from the inbox: %llu"),
              (unsigned long long) dropped);
}

static void
add_app (GArray *rows, PushRelayStatus *status, guint topic_limit)
{
  PushRelayState state = push_relay_status_get_state (status);
  Row *row = add_row (rows);

  row->cells[COLUMN_APP] = g_strdup (push_relay_status_get_app (status));
  row->cells[COLUMN_STATE] = g_strdup (doctor_status_get_text (status, "state"));
  row->styles[COLUMN_STATE] = style_of (state);
  row->cells[COLUMN_WAITING] =
      g_strdup_printf ("%" G_GUINT64_FORMAT, push_relay_status_get_pending (status));
  add_topics (rows, status, topic_limit);
  if (state != PUSH_RELAY_STATE_SIGNED_OUT)
    add_account_notes (rows, status);
  add_problem_notes (rows, status);
}

static int
width_of (const char *cell)
{
  return cell != NULL ? (int) g_utf8_strlen (cell, -1) : 0;
}

static void
print_row (const Row *row, const int widths[N_COLUMNS])
{
  int padding = 0;

  for (Column column = 0; column < N_COLUMNS; column++) {
    if (row->cells[column] != NULL) {
      printf ("%*s", padding, "");
      cli_write (stdout, row->styles[column], row->cells[column]);
      padding = 0;
    }
    padding += widths[column] - width_of (row->cells[column]) + GAP;
  }
  if (row->note != NULL) {
    printf ("%*s", GAP, "");
    cli_write (stdout, CLI_STYLE_FAINT, row->note);
  }
  putchar ('\n');
}

static void
print_table (GPtrArray *apps, guint topic_limit)
{
  const char *headings[N_COLUMNS] = {_ ("APP"), _ ("STATE"), _ ("WAITING"), _ ("TOPICS")};
  g_autoptr (GArray) rows = g_array_new (FALSE, TRUE, sizeof (Row));
  Row *heading = add_row (rows);
  int widths[N_COLUMNS] = {0};

  g_array_set_clear_func (rows, row_clear);
  for (Column column = 0; column < N_COLUMNS; column++) {
    heading->cells[column] = g_strdup (headings[column]);
    heading->styles[column] = CLI_STYLE_STRONG;
  }
  for (guint i = 0; i < apps->len; i++)
    add_app (rows, apps->pdata[i], topic_limit);

  for (guint i = 0; i < rows->len; i++) {
    for (Column column = 0; column < N_COLUMNS; column++)
      widths[column] = MAX (widths[column], width_of (g_array_index (rows, Row, i).cells[column]));
  }
  for (guint i = 0; i < rows->len; i++)
    print_row (&g_array_index (rows, Row, i), widths);
}

/* With the keys of GetStatus, so that a later daemon's new ones show too. */
static void
print_json (GPtrArray *apps)
{
  g_autoptr (JsonBuilder) builder = json_builder_new ();

  json_builder_begin_array (builder);
  for (guint i = 0; i < apps->len; i++) {
    JsonNode *status = json_gvariant_serialize (push_relay_status_get_variant (apps->pdata[i]));

    json_object_set_string_member (json_node_get_object (status), "app",
                                   push_relay_status_get_app (apps->pdata[i]));
    json_builder_add_value (builder, status);
  }
  json_builder_end_array (builder);
  cli_say_json (builder);
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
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
    .run = run,
};
