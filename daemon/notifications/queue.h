/* One app's waiting notices: which is shown next, which are folded, and when to try again. */
#pragma once

#include "core/ports/clock.h"
#include "notifications/content.h"
#include "notifications/images/images.h"
#include "notifications/screen.h"

#define RELAY_FLOOD_SIZE 5
#define RELAY_FLOOD_TIME (10 * G_TIME_SPAN_SECOND)
#define RELAY_FOLD_INTERVAL G_TIME_SPAN_SECOND
#define RELAY_NOTIFICATION_TIME G_TIME_SPAN_DAY

typedef struct RelayQueue RelayQueue;

/* What all queues work with. */
typedef struct {
  RelayStore *store;
  RelayClock *clock;
  RelayScreen *screen;
  RelayImages *images;
  RelayTimer *timer; /* set by a queue that is to be asked again soon */
} RelayQueueTools;

/* The pause after that many failures in a row. */
GTimeSpan relay_retry_delay (guint failures);

RelayQueue *relay_queue_new (const RelayQueueTools *tools, const char *app);
void relay_queue_free (RelayQueue *self);

const char *relay_queue_get_app (RelayQueue *self);
gboolean relay_queue_has_waiting (RelayQueue *self);
/* Whether a new queue would do just as well. */
gboolean relay_queue_is_spent (RelayQueue *self);

/* The app's notices in the store have changed. */
void relay_queue_refresh (RelayQueue *self);
/* They are all gone: no image of theirs may reach the cache any more. */
void relay_queue_clear (RelayQueue *self);
/* A new server has come. */
void relay_queue_retry_now (RelayQueue *self);

/* Returns what to post now, and its content. Otherwise it returns NULL, and lowers `ask_again` if
 * there is a time at which that may change. The screen must be saved. */
RelayShown *relay_queue_next (RelayQueue *self, RelayContent **content, gint64 *ask_again);
/* One of these tells what became of it, unless it was withdrawn. */
void relay_queue_posted (RelayQueue *self, gint64 notice);
void relay_queue_failed (RelayQueue *self, gint64 notice, const GError *error);
