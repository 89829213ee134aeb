/* One app's waiting notifications: which is posted next, which are only counted, and when to try
 * again. */
#pragma once

#include "core/ports/notification-store.h"
#include "notifications/app-settings.h"
#include "notifications/content.h"
#include "notifications/match.h"
#include "notifications/tray.h"

typedef struct RelaySummary RelaySummary;

RelaySummary *relay_summary_new (void);
void relay_summary_free (RelaySummary *self);

guint64 relay_summary_get_total (const RelaySummary *self);

/* `tag` may be NULL, and counts once. With `in_batch`, it is taken back if the next commit fails.
 */
void relay_summary_add (RelaySummary *self, const char *topic, const char *tag, gint64 date,
                        gboolean in_batch);
/* Whether one of the messages that were counted last has that tag. */
gboolean relay_summary_has_tag (const RelaySummary *self, const char *tag);
/* Stops counting that message, as a later one with its tag has been shown. */
void relay_summary_remove_tag (RelaySummary *self, const char *tag);
/* Stops counting the topics of `match`, or all for NULL. */
void relay_summary_remove_topics (RelaySummary *self, const RelayMatch *match);
/* Stops counting what has not been shown, on the topics that have had no message since `date`. */
void relay_summary_drop_unshown (RelaySummary *self, gint64 date);

/* Counting goes on during a post, so it notes what the post includes, and then that it is shown. */
void relay_summary_begin_post (RelaySummary *self);
void relay_summary_end_post (RelaySummary *self);
/* The summary has left the screen, and what it showed no longer counts. */
void relay_summary_dismiss (RelaySummary *self);

void relay_summary_load (RelaySummary *self, const RelayTopicCount *stored);
gboolean relay_summary_is_dirty (const RelaySummary *self);
/* Inside a transaction, whose outcome the second call gives. */
void relay_summary_write (RelaySummary *self, RelayStore *store, const char *app);
void relay_summary_end_write (RelaySummary *self, gboolean stored);

#define RELAY_SUMMARY_INTERVAL G_TIME_SPAN_SECOND
/* The longest that the rate limit holds back a replacement. Its image may take 3 seconds more. */
#define RELAY_REPLACEMENT_TIMEOUT (6 * G_TIME_SPAN_SECOND)
#define RELAY_WAITING_TIMEOUT G_TIME_SPAN_DAY

typedef struct RelayQueue RelayQueue;

/* All three must outlive it. */
RelayQueue *relay_queue_new (RelayAppSettings *settings, RelayTray *tray, RelaySummary *summary);
void relay_queue_free (RelayQueue *self);

gboolean relay_queue_has_work (const RelayQueue *self);

/* Returns what to post now, and its content, both borrowed. Otherwise it returns NULL, and lowers
 * `wake_at` if there is a time at which that may change. Nothing of the app may be being posted. */
RelayNotification *relay_queue_next (RelayQueue *self, RelayContent **content, gint64 *wake_at);
/* One of these tells what became of it, unless it is GONE. */
void relay_queue_posted (RelayQueue *self, RelayNotification *notification,
                         const RelayPosted *posted);
void relay_queue_failed (RelayQueue *self, RelayNotification *notification, const GError *error);

/* Notifications were removed from the tray: no image of theirs may reach the cache any more. */
void relay_queue_prune (RelayQueue *self);
/* Removes all that waits, counted or in full. */
void relay_queue_drop_waiting (RelayQueue *self);
/* A new server has come. */
void relay_queue_retry_now (RelayQueue *self);
