/* What outlives the daemon: apps, subscriptions and inboxes. Dates are in µs since 1970.
 *
 * Every call belongs between relay_store_begin() and relay_store_commit(). After a failure the
 * calls that follow do nothing, and the commit undoes them all and reports it. */
#pragma once

#include "appwrite/credential.h"
#include "core/ports/message.h"

typedef struct RelayStore RelayStore;

/* The values of both sets of flags are stored on disk. */
typedef enum {
  RELAY_APP_WAKE_FOR_CREDENTIAL = 1 << 0,
  RELAY_APP_MUTED = 1 << 1,
  RELAY_APP_PROVEN = 1 << 2,       /* the broker has accepted a credential of it for this account */
  RELAY_APP_EXPIRY_TOLD = 1 << 3,  /* CredentialExpiring was sent for this credential */
  RELAY_APP_PERSON_ASKED = 1 << 4, /* the sign-in notice was posted, and still applies */
} RelayAppFlags;

typedef enum {
  RELAY_TOPIC_NOTIFY = 1 << 0,
  RELAY_TOPIC_RETRY = 1 << 1,
  RELAY_TOPIC_INBOX = 1 << 2,
  RELAY_TOPIC_WAKE = 1 << 3,
  RELAY_TOPIC_OPENED = 1 << 4,
} RelayTopicFlags;

typedef struct {
  guint flags; /* RelayTopicFlags */
  char *title; /* (nullable) */
} RelayTopicOptions;

/* Borrowed strings, none of them NULL. */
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
} RelayAppRecord;

typedef struct {
  guint64 id;
  gboolean opened;
  RelayMessage message; /* (owned) */
} RelayEntry;

typedef void (*RelayAppVisitor) (const RelayAppRecord *record, gint64 inbox, gpointer user_data);
typedef void (*RelaySubscriptionVisitor) (const char *app, const char *topic,
                                          const RelayTopicOptions *options, gpointer user_data);

void relay_store_begin (RelayStore *self);
/* What was written is on disk when it returns. Fails with PUSH_RELAY_ERROR_STORAGE_FAILED. */
gboolean relay_store_commit (RelayStore *self, GError **error);

void relay_store_load_apps (RelayStore *self, RelayAppVisitor visit, gpointer user_data);
void relay_store_load_subscriptions (RelayStore *self, RelaySubscriptionVisitor visit,
                                     gpointer user_data);

/* Returns the app's inbox for that URL, project and user. */
gint64 relay_store_save_app (RelayStore *self, const RelayAppRecord *record);
void relay_store_set_app_flags (RelayStore *self, const char *app, guint flags);
/* With all that belongs to it; the commit also wipes it from the file's free space. */
void relay_store_erase_app (RelayStore *self, const char *app);

void relay_store_save_subscription (RelayStore *self, const char *app, const char *topic,
                                    const RelayTopicOptions *options);
void relay_store_remove_subscription (RelayStore *self, const char *app, const char *topic);

/* Records the id, and tells whether it is new on that topic within the time that repeats count. */
gboolean relay_store_note_message (RelayStore *self, gint64 inbox, const char *message_id,
                                   const RelayMessage *message);
/* For a message just noted: records that it gives a notification, unless it gave one already. */
gboolean relay_store_note_notification (RelayStore *self, gint64 inbox, const char *message_id,
                                        const RelayMessage *message);

/* The commit drops the oldest entries of an inbox that this fills past its limits. */
void relay_store_append (RelayStore *self, gint64 inbox, const RelayMessage *message,
                         gboolean opened);
/* Returns the oldest RelayEntry items with an id above `after`. */
GPtrArray *relay_store_read (RelayStore *self, gint64 inbox, guint64 after, guint limit);
void relay_store_acknowledge (RelayStore *self, const char *app, const guint64 *ids, gsize count);
void relay_store_count (RelayStore *self, gint64 inbox, guint64 *pending, guint64 *dropped);

/* Removes entries and message ids that are past their time. */
void relay_store_expire (RelayStore *self, gint64 now);

/* Writes `bytes` that serve nothing, so that the commit tells whether there is room for them. */
void relay_store_try_writing (RelayStore *self, gsize bytes);
