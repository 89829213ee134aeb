/* An app: its standing, and the topics that it wants. */
#pragma once

#include "core/model.h"

/* Adds it to the relay, without a record yet. */
RelayApp *relay_app_new (Relay *relay, const char *name);
/* Its waiting calls must have ended. */
void relay_app_free (RelayApp *self);

/* Fails for a bad name too. */
RelayApp *relay_app_find (Relay *relay, const char *name, GError **error);

/* Takes on what was stored, and joins `account`. */
void relay_app_apply_record (RelayApp *self, const RelayAppRecord *record, gint64 inbox,
                             RelayAccount *account);
/* Asks the secrets, unless it has its credential. */
void relay_app_fetch_credential (RelayApp *self);
gboolean relay_app_save_flags (RelayApp *self, guint flags, GError **error);

gboolean relay_app_is_proven (const RelayApp *self);
gboolean relay_app_has_verdict (const RelayApp *self, RelayVerdict verdict);
/* Whether it needs a connection. */
gboolean relay_app_is_active (const RelayApp *self);
/* Why the state is needs-credential, or NULL when it is not. */
const char *relay_app_explain_credential (const RelayApp *self);

/* What the subscription's options are once the claim has succeeded; the title is borrowed. */
RelayTopicOptions relay_app_merge_claim (const RelayApp *self, const char *topic,
                                         const RelayClaim *claim);
void relay_app_put_subscription (RelayApp *self, const char *topic,
                                 const RelayTopicOptions *options);
/* To be called after any change to its subscriptions or claims. */
void relay_app_wants_changed (RelayApp *self);
GHashTable *relay_app_get_wants (RelayApp *self);
/* How it wants a message on that topic, by all of its filters that match. The title is borrowed. */
gboolean relay_app_match (RelayApp *self, const char *topic, RelayTopicOptions *options);

static inline guint
relay_topic_options_qos (const RelayTopicOptions *options)
{
  return (options->flags & RELAY_TOPIC_RETRY) ? 1 : 0;
}
