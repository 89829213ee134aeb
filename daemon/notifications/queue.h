/* One app's waiting notifications: which is posted next, which are only counted, and when to try
 * again. */
#pragma once

#include "notifications/app-settings.h"
#include "notifications/content.h"
#include "notifications/summary.h"
#include "notifications/tray.h"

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
