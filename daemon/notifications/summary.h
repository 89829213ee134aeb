/* The messages of one app that are only counted, by topic. Topics and tags are match keys. */
#pragma once

#include "core/ports/notification-store.h"
#include "notifications/match.h"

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
