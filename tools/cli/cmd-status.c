/* push-relay status: what the daemon knows of each app. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"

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

/* One on each row, from the app's own row on. */
static void
add_topics (GArray *rows, PushRelayStatus *status, guint limit)
{
  g_auto (GStrv) topics = push_relay_status_dup_topics (status);
  g_auto (GStrv) denied = cli_app_dup_denied_topics (status);
  guint count = g_strv_length (topics);

  for (guint i = 0; i < count && i <= limit; i++) {
    Row *row = i == 0 ? &g_array_index (rows, Row, rows->len - 1) : add_row (rows);

    if (i == limit && count > limit + 1) {
      row->cells[COLUMN_TOPICS] = g_strdup_printf ("… (+%u)", count - limit);
      row->styles[COLUMN_TOPICS] = CLI_STYLE_FAINT;
    } else if (g_strv_contains ((const char *const *) denied, topics[i])) {
      row->cells[COLUMN_TOPICS] = g_strdup_printf (_ ("%s (denied)"), topics[i]);
      row->styles[COLUMN_TOPICS] = CLI_STYLE_BAD;
    } else {
      row->cells[COLUMN_TOPICS] = g_strdup (topics[i]);
    }
  }
}

static void
add_app (GArray *rows, const char *id, PushRelayStatus *status, guint topic_limit)
{
  const char *reason = push_relay_status_get_reason (status);
  guint64 dropped = push_relay_status_get_dropped (status);
  Row *row = add_row (rows);

  row->cells[COLUMN_APP] = g_strdup (id);
  g_variant_lookup (push_relay_status_get_variant (status), "state", "s",
                    &row->cells[COLUMN_STATE]);
  row->styles[COLUMN_STATE] = style_of (push_relay_status_get_state (status));
  row->cells[COLUMN_WAITING] =
      g_strdup_printf ("%" G_GUINT64_FORMAT, push_relay_status_get_pending (status));
  add_topics (rows, status, topic_limit);

  if (reason != NULL && *reason != '\0')
    add_row (rows)->note = g_strdup (reason);
  if (push_relay_status_get_muted (status))
    add_row (rows)->note = g_strdup (_ ("Notifications are muted. Messages still arrive."));
  if (dropped > 0)
    add_row (rows)->note = g_strdup_printf (_ ("Unread messages dropped from the inbox: %llu"),
                                            (unsigned long long) dropped);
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
print_table (GTree *apps, guint topic_limit)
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
  for (GTreeNode *app = g_tree_node_first (apps); app != NULL; app = g_tree_node_next (app))
    add_app (rows, g_tree_node_key (app), g_tree_node_value (app), topic_limit);

  for (guint i = 0; i < rows->len; i++) {
    for (Column column = 0; column < N_COLUMNS; column++)
      widths[column] = MAX (widths[column], width_of (g_array_index (rows, Row, i).cells[column]));
  }
  for (guint i = 0; i < rows->len; i++)
    print_row (&g_array_index (rows, Row, i), widths);
}

/* With the keys of GetStatus, so that a later daemon's new ones show too. */
static void
print_json (GTree *apps)
{
  g_autoptr (JsonBuilder) builder = json_builder_new ();

  json_builder_begin_array (builder);
  for (GTreeNode *app = g_tree_node_first (apps); app != NULL; app = g_tree_node_next (app)) {
    JsonNode *status =
        json_gvariant_serialize (push_relay_status_get_variant (g_tree_node_value (app)));

    json_object_set_string_member (json_node_get_object (status), "app", g_tree_node_key (app));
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
  g_autoptr (GTree) apps = NULL;
  g_autofree char *hint = cli_app_login_hint (NULL);

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (apps = cli_app_query_all (app, error)) == NULL)
    return FALSE;
  if (json)
    print_json (apps);
  else if (g_tree_nnodes (apps) > 0)
    print_table (apps, app != NULL ? G_MAXUINT : TOPICS_SHOWN);
  else
    cli_say ("%s %s", _ ("No app is signed in."), hint);
  return TRUE;
}

const CliSubcommand cli_subcommand_status = {
    .name = "status",
    .summary = N_ ("Show each app’s state, topics and waiting messages"),
    .examples = "  push-relay status\n"
                "  push-relay status --app org.example.Shop --json\n",
    .run = run,
};
