/* The daemon's log, and its memory of what became of the last messages. All but relay_log() is for
 * the main thread. */
#pragma once

#include <glib.h>

/* Call it first. `verbose` turns on our debug lines, and not those of the libraries. */
void relay_log_setup (gboolean verbose);

/* `event` says what kind of thing happened, such as "credential-refused". It becomes the journal
 * field PUSH_RELAY_EVENT, and `app` (nullable) becomes PUSH_RELAY_APP. */
void relay_log (GLogLevelFlags level, const char *event, const char *app, const char *format, ...)
    G_GNUC_PRINTF (4, 5);

#define relay_debug(...) relay_log (G_LOG_LEVEL_DEBUG, __VA_ARGS__)
#define relay_message(...) relay_log (G_LOG_LEVEL_MESSAGE, __VA_ARGS__)
#define relay_warning(...) relay_log (G_LOG_LEVEL_WARNING, __VA_ARGS__)

/* A fate is a string literal from the tables of Trace, in org.pushrelay.Diagnostics1.xml. Each of
 * these two logs a debug line, and keeps the fate for that method. `app` and `message_id` may be
 * NULL. The first is for a message's one fate as it arrives, the second for its notification. */
void relay_log_arrival (const char *app, const char *topic, const char *message_id,
                        const char *fate);
void relay_log_fate (const char *app, const char *topic, const char *message_id, const char *fate);

typedef struct {
  GList link;
  guint64 position; /* greater than that of any earlier fate */
  gint64 date;
  gboolean is_arrival;
  const char *fate;
  const char *topic;
  const char *message_id; /* empty for none, as is `app` */
  char app[];
} RelayFate;

/* RelayFate items, oldest first. */
const GList *relay_log_get_fates (void);
/* That of the newest fate, and never 0. */
guint64 relay_log_get_position (void);
/* The app's messages that arrived after `position` were not stored after all. */
void relay_log_revoke_arrivals (const char *app, guint64 position);
void relay_log_forget_fates (const char *app);
/* `added` (nullable) is called for each new fate, perhaps inside a transaction. */
void relay_log_watch_fates (void (*added) (gpointer user_data), gpointer user_data);
