/* What outlives the daemon: apps, subscriptions and inboxes. Dates are in µs since 1970.
 *
 * Unless it says otherwise, a call belongs between relay_store_begin() and relay_store_commit().
 * After a failure the calls that follow do nothing, and the commit undoes them all and reports it.
 */
#pragma once

#include "appwrite/credential.h"
#include "core/ports/message.h"

typedef struct RelayStore RelayStore;

/* The values of both sets of flags are stored on disk. Format 1 used bits 1 and 4 of an app's. */
typedef enum {
  RELAY_APP_WAKE_FOR_CREDENTIAL = 1 << 0,
  RELAY_APP_PROVEN = 1 << 2,      /* the broker has accepted a credential of it for this account */
  RELAY_APP_EXPIRY_TOLD = 1 << 3, /* CredentialExpiring was sent for this credential */
  RELAY_APP_LOGGED_OUT = 1 << 5,  /* its session was refused just after a call of its own */
} RelayAppFlags;

typedef enum {
  RELAY_TOPIC_NOTIFY = 1 << 0,
  RELAY_TOPIC_RETRY = 1 << 1,
  RELAY_TOPIC_INBOX = 1 << 2,
  RELAY_TOPIC_WAKE = 1 << 3,
  RELAY_TOPIC_OPENED = 1 << 4,
  RELAY_TOPIC_JOIN = 1 << 5,
  RELAY_TOPIC_SILENT_WITHDRAWS = 1 << 6,
  RELAY_TOPIC_MUTED = 1 << 7, /* the user's choice, which holds RELAY_TOPIC_NOTIFY off */
} RelayTopicFlags;

typedef struct {
  guint flags; /* RelayTopicFlags */
  char *title; /* (nullable) */
} RelayTopicOptions;

/* Borrowed strings. None is NULL in a record that was loaded. */
typedef struct {
  const char *name;
  const char *url;
  const char *project;
  const char *user_id;
  const char *client_id; /* empty for the default, which differs between machines */
  AppwriteCredentialKind kind;
  const char *credential_key; /* in the secret store */
  gint64 expires;             /* seconds since 1970, or 0 */
  gint64 signed_in;
  guint flags; /* RelayAppFlags */

  /* Empty when absent. NULL is saved as empty. */
  const char *endpoint;
  const char *provider;
  const char *dial_url;         /* the push URL as it was last given */
  const char *client_id_suffix; /* tells apart default client ids that would be equal */
  const char *data_marker;      /* the path of a file in a Flatpak's data folder */
} RelayAppRecord;

/* They belong to an inbox, so an app has one set for each account. A date is 0 for never. */
typedef struct {
  guint64 pending;
  guint64 dropped;
  gint64 missed;
  gint64 last_received;
  gint64 last_connected;
} RelayCounters;

typedef struct {
  guint64 id;
  RelayInteraction interaction; /* (owned) */
  RelayMessage message;         /* (owned) */
} RelayEntry;

typedef void (*RelayAppVisitor) (const RelayAppRecord *record, gint64 inbox, gpointer user_data);
typedef void (*RelaySubscriptionVisitor) (const char *app, const char *topic,
                                          const RelayTopicOptions *options, gpointer user_data);

/* Transactions. Every error is PUSH_RELAY_ERROR_STORAGE_FAILED. */

void relay_store_begin (RelayStore *self);
/* Begins a transaction whose commit does not wait for the disk: a power cut may undo it until
 * relay_store_flush(). Its entries may be handed out meanwhile, as their ids never come again. */
void relay_store_begin_unflushed (RelayStore *self);
/* After relay_store_begin(), what the transaction wrote is on disk when this returns. */
gboolean relay_store_commit (RelayStore *self, GError **error);
/* Outside a transaction: puts all that was committed on disk. Free if it is there already. */
gboolean relay_store_flush (RelayStore *self, GError **error);
/* Lets the transaction take room from the reserve on a full disk, and has its commit look for space
 * to give back. It is for those that free about as much as they add. */
void relay_store_allow_reserve (RelayStore *self);
/* Whether the transaction has grown so large that more would hold up the main loop. */
gboolean relay_store_should_commit (RelayStore *self);
/* Writes `bytes` that serve nothing, so that the commit tells whether there is room for them. */
void relay_store_try_writing (RelayStore *self, gsize bytes);

/* Apps and subscriptions. */

/* In the order in which they first signed in. */
void relay_store_load_apps (RelayStore *self, RelayAppVisitor visit, gpointer user_data);
void relay_store_load_subscriptions (RelayStore *self, RelaySubscriptionVisitor visit,
                                     gpointer user_data);

/* Returns the app's inbox for that URL, project and user. */
gint64 relay_store_save_app (RelayStore *self, const RelayAppRecord *record);
/* Ends the app's muting and clears its badge, as for another user. */
void relay_store_reset_notification_settings (RelayStore *self, const char *app);
void relay_store_set_app_flags (RelayStore *self, const char *app, guint flags);
/* Removes the app with all that belongs to it; call it first in its transaction. The bytes leave
 * the disk in relay_store_maintain(), and are gone once relay_store_is_erasing() is false. */
void relay_store_erase_app (RelayStore *self, const char *app);

void relay_store_save_subscription (RelayStore *self, const char *app, const char *topic,
                                    const RelayTopicOptions *options);
void relay_store_remove_subscription (RelayStore *self, const char *app, const char *topic);

/* Topics that were dropped while offline, and that the broker's session still holds. `account` is
 * any key. A topic is erased with the `app` that left it; one added for NULL stays. */
void relay_store_add_leftover (RelayStore *self, const char *account, const char *app,
                               const char *topic);
void relay_store_remove_leftover (RelayStore *self, const char *account, const char *topic);
GStrv relay_store_list_leftovers (RelayStore *self, const char *account);

/* Messages. */

/* Records the id, and tells whether it is new on that topic within the time that repeats count. */
gboolean relay_store_note_message (RelayStore *self, gint64 inbox, const char *message_id,
                                   const RelayMessage *message);
/* For a message just noted: records that it gives a notification, unless it gave one already. */
gboolean relay_store_note_notification (RelayStore *self, gint64 inbox, const char *message_id,
                                        const RelayMessage *message);
/* For a message that several apps take: stores it once, and the entries and notifications that
 * this transaction then makes of `message` refer to that copy. A second call does nothing. */
void relay_store_share_message (RelayStore *self, RelayMessage *message);

/* Returns the entry's id. `interaction` may be NULL. The commit drops the oldest entries of an
 * inbox that is past its limits, but never one with an action. */
guint64 relay_store_add_entry (RelayStore *self, gint64 inbox, const RelayMessage *message,
                               const RelayInteraction *interaction);
/* Returns the oldest RelayEntry items with an id above `after`. */
GPtrArray *relay_store_read (RelayStore *self, gint64 inbox, guint64 after, guint limit);
/* Removes those of the entries that are the app's, but no more than a full disk and one turn of the
 * main loop can take. Returns how many of the ids it has finished with, which may be none: the
 * rest are for the next transaction. */
gsize relay_store_acknowledge (RelayStore *self, const char *app, const guint64 *ids, gsize count);
/* Removes RelayEntry items that were read from `inbox`, all or none. */
void relay_store_consume (RelayStore *self, gint64 inbox, GPtrArray *entries);

/* Counters. The commit writes each inbox's once. A date only moves forward, unless the stored one
 * is so far ahead that the clock must have been wrong. */

void relay_store_set_missed (RelayStore *self, gint64 inbox, gint64 date);
void relay_store_set_last_received (RelayStore *self, gint64 inbox, gint64 date);
void relay_store_set_last_connected (RelayStore *self, gint64 inbox, gint64 date);
/* As of the last commit. */
RelayCounters relay_store_get_counters (RelayStore *self, gint64 inbox);
/* Outside a transaction: the apps whose inbox has dropped entries since the last call, which has
 * set their `missed`. NULL for none. */
GStrv relay_store_take_apps_with_drops (RelayStore *self);

/* Maintenance, all outside a transaction. */

/* Has relay_store_maintain() remove the entries and message ids that are past their time. */
void relay_store_start_expiry (RelayStore *self, gint64 now);
/* Cheap. It may become true with any commit, and stays true after a failure. */
gboolean relay_store_needs_maintenance (RelayStore *self);
/* Does some milliseconds of erasing, expiring or giving space back. */
gboolean relay_store_maintain (RelayStore *self, GError **error);
/* Whether the files may still hold bytes of an app that was erased. */
gboolean relay_store_is_erasing (RelayStore *self);
/* Frees the cache, for when a burst is over. */
void relay_store_release_memory (RelayStore *self);
