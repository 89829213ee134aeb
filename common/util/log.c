/* Writes structured log lines, and keeps the fates of the last messages. */
#include "util/log.h"

#include <string.h>

#define MAX_ARRIVALS 200
/* A message may wait for a notification server, and so have several fates. */
#define MAX_FATES (4 * MAX_ARRIVALS)
/* A sender chooses the topic and the id. */
#define MAX_TEXT_LENGTH 256

static gboolean is_verbose;
static GQueue fates; /* RelayFate (owned) */
static guint arrivals;
static guint64 last_position = 1;
static void (*watcher) (gpointer user_data);
static gpointer watcher_data;

/* GLib's own switch for debug lines would also let through libsoup's line for each frame. */
static GLogWriterOutput
write_line (GLogLevelFlags level, const GLogField *fields, gsize count, gpointer user_data)
{
  for (gsize i = 0; is_verbose && (level & G_LOG_LEVEL_DEBUG) && i < count; i++) {
    if (g_str_equal (fields[i].key, "GLIB_DOMAIN") && g_str_equal (fields[i].value, G_LOG_DOMAIN))
      level = G_LOG_LEVEL_MESSAGE;
  }
  return g_log_writer_default (level, fields, count, user_data);
}

static void
drop_line (const char *domain, GLogLevelFlags level, const char *text, gpointer user_data)
{
}

void
relay_log_setup (gboolean verbose)
{
  is_verbose = verbose;
  /* So that a position of an earlier run lies before all of this one's. */
  last_position = (guint64) g_get_monotonic_time ();
  g_log_writer_default_set_use_stderr (TRUE);
  g_log_set_writer_func (write_line, NULL, NULL);
  /* Taking those lines as far as the writer costs a twentieth of a burst's work. */
  if (g_getenv ("G_MESSAGES_DEBUG") == NULL)
    g_log_set_handler ("libsoup", G_LOG_LEVEL_DEBUG, drop_line, NULL);
}

void
relay_log (GLogLevelFlags level, const char *event, const char *app, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_log_structured (G_LOG_DOMAIN, level, "PUSH_RELAY_EVENT", event, "PUSH_RELAY_APP",
                    app != NULL ? app : "", "MESSAGE", "%s", text);
}

static void
remove_fate (GList *link)
{
  g_autofree RelayFate *fate = link->data;

  arrivals -= fate->is_arrival ? 1 : 0;
  g_queue_unlink (&fates, link);
}

static void
print_fate (const RelayFate *fate)
{
  g_autofree char *topic = g_strescape (fate->topic, NULL);
  g_autofree char *id = g_strescape (fate->message_id, NULL);

  relay_debug ("fate", fate->app, "Message “%s” on %s for %s: %s", id, topic,
               *fate->app != '\0' ? fate->app : "no app", fate->fate);
}

/* This runs for each message of a burst, so a fate is a single allocation. */
static void
add_fate (const char *app, const char *topic, const char *id, const char *word, gboolean is_arrival)
{
  gsize app_size = strlen (app) + 1;
  gsize topic_size = strnlen (topic, MAX_TEXT_LENGTH) + 1;
  gsize id_size = strnlen (id, MAX_TEXT_LENGTH) + 1;
  RelayFate *fate = g_malloc0 (sizeof *fate + app_size + topic_size + id_size);

  *fate = (RelayFate){{fate}, ++last_position, g_get_real_time (), is_arrival, word};
  memcpy (fate->app, app, app_size);
  fate->topic = memcpy (fate->app + app_size, topic, topic_size - 1);
  fate->message_id = memcpy (fate->app + app_size + topic_size, id, id_size - 1);
  g_queue_push_tail_link (&fates, &fate->link);
  arrivals += is_arrival ? 1 : 0;

  /* The oldest message goes with the fates that follow it. */
  while (arrivals > MAX_ARRIVALS || fates.length > MAX_FATES ||
         (arrivals == MAX_ARRIVALS && !((RelayFate *) fates.head->data)->is_arrival))
    remove_fate (fates.head);

  if (is_verbose)
    print_fate (fate);
  if (watcher != NULL)
    watcher (watcher_data);
}

void
relay_log_arrival (const char *app, const char *topic, const char *message_id, const char *fate)
{
  add_fate (app != NULL ? app : "", topic, message_id != NULL ? message_id : "", fate, TRUE);
}

void
relay_log_fate (const char *app, const char *topic, const char *message_id, const char *fate)
{
  add_fate (app != NULL ? app : "", topic, message_id != NULL ? message_id : "", fate, FALSE);
}

const GList *
relay_log_get_fates (void)
{
  return fates.head;
}

guint64
relay_log_get_position (void)
{
  return last_position;
}

void
relay_log_revoke_arrivals (const char *app, guint64 position)
{
  for (GList *link = fates.head; link != NULL; link = link->next) {
    RelayFate *fate = link->data;

    if (fate->position > position && fate->is_arrival && g_str_equal (fate->app, app)) {
      fate->fate = "not-stored";
      if (is_verbose)
        print_fate (fate);
    }
  }
}

void
relay_log_forget_fates (const char *app)
{
  for (GList *link = fates.head, *next; link != NULL; link = next) {
    next = link->next;
    if (g_str_equal (((RelayFate *) link->data)->app, app))
      remove_fate (link);
  }
}

void
relay_log_watch_fates (void (*added) (gpointer user_data), gpointer user_data)
{
  watcher = added;
  watcher_data = user_data;
}
