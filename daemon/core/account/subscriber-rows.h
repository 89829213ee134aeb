/* The subscriber rows that one app wants, and those that the server may have. */
#pragma once

#include "core/account/rest-call.h"
#include "core/ports/target-store.h"
#include "core/relay-types.h"

typedef struct RelaySubscriberRows RelaySubscriberRows;

typedef struct {
  /* The server has made or refused the row. `is_new`: it did not exist before. */
  void (*answered) (const char *topic, gboolean is_new, gpointer user_data);
  /* A call has ended. `failure` is NULL if the reply settled its row. */
  void (*call_ended) (const RelayRestResult *failure, gpointer user_data);
  /* Another app has made work for this one, or has got out of its way. */
  void (*needs_reconcile) (gpointer user_data);
} RelaySubscriberRowEvents;

/* `all` holds the RelaySubscriberRows of every app, as apps on one session share their rows. This
 * one adds and removes itself. `app` is borrowed. */
RelaySubscriberRows *relay_subscriber_rows_new (const char *app, GPtrArray *all,
                                                const RelaySubscriberRowEvents *events,
                                                gpointer user_data);
void relay_subscriber_rows_free (RelaySubscriberRows *self);

/* Both belong inside a transaction. `saved` follows its successful commit. */
void relay_subscriber_rows_load (RelaySubscriberRows *self, RelayStore *store, const char *owner,
                                 const char *target);
void relay_subscriber_rows_save (RelaySubscriberRows *self, RelayStore *store);
void relay_subscriber_rows_saved (RelaySubscriberRows *self);

/* A new `owner` (nullable) forgets all rows, as its credential cannot delete them. A new `target`
 * (empty for none) needs rows of its own. */
void relay_subscriber_rows_set_target (RelaySubscriberRows *self, const char *owner,
                                       const char *target);
void relay_subscriber_rows_set_joined (RelaySubscriberRows *self, const char *topic,
                                       gboolean joined);
/* Has the server asked for a joined topic's row, whatever it said before. */
void relay_subscriber_rows_ask_again (RelaySubscriberRows *self, const char *topic);

/* Picks the rows for the next calls, so that no more than `max_calls` are under way. Save them
 * before they are sent: a crash must leave a record of every row that may exist. */
void relay_subscriber_rows_prepare (RelaySubscriberRows *self, guint max_calls);
/* Returns how many calls it has started. */
guint relay_subscriber_rows_send (RelaySubscriberRows *self, const RelayRestCaller *caller);
/* What they were for stays to be done. */
void relay_subscriber_rows_cancel_calls (RelaySubscriberRows *self);

gboolean relay_subscriber_rows_have_work (const RelaySubscriberRows *self);
/* For a joined topic. `cause` is set for a denial. */
RelayGrant relay_subscriber_rows_get_answer (RelaySubscriberRows *self, const char *topic,
                                             const char **cause);
