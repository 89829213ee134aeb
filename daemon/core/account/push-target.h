/* The push target and subscriber rows that the daemon keeps on the server for one app. It does
 * nothing for an app without a provider. */
#pragma once

#include "core/account/subscriber-rows.h"

typedef struct RelayPushTarget RelayPushTarget;

typedef struct {
  /* Its id or last error has changed. */
  void (*status_changed) (gpointer user_data);
  /* The server has made or refused the topic's row. `is_new`: it did not exist before. */
  void (*answered) (const char *topic, gboolean is_new, gpointer user_data);
  /* A call has failed, and will be retried. */
  void (*failed) (const GError *error, gpointer user_data);
} RelayPushTargetEvents;

/* `app` is borrowed. `all_rows` is as in subscriber-rows.h. */
RelayPushTarget *relay_push_target_new (const RelayContext *context, const char *app,
                                        GPtrArray *all_rows, const RelayPushTargetEvents *events,
                                        gpointer user_data);
void relay_push_target_free (RelayPushTarget *self);
/* Inside a transaction, before the other calls. */
void relay_push_target_load (RelayPushTarget *self);

/* `credential` is NULL until the secret store gives it. */
void relay_push_target_set_sign_in (RelayPushTarget *self, const RelayAppRecord *record,
                                    RelayCredential *credential);
void relay_push_target_set_joined (RelayPushTarget *self, const char *topic, gboolean joined);
/* For a call with `join`: the server is asked again, and within a second even after failures. */
void relay_push_target_ask_again (RelayPushTarget *self, const char *topic);
void relay_push_target_network_changed (RelayPushTarget *self);

/* Both are empty when there is none. */
const char *relay_push_target_get_id (const RelayPushTarget *self);
const char *relay_push_target_get_last_error (const RelayPushTarget *self);
/* While the server's rate limit forbids any call, the error that said so; otherwise NULL. */
const GError *relay_push_target_get_rate_limit (const RelayPushTarget *self);
/* As in subscriber-rows.h. */
RelayGrant relay_push_target_get_answer (const RelayPushTarget *self, const char *topic,
                                         const char **cause);
/* Whether it has calls to make that need no new credential. */
gboolean relay_push_target_is_busy (const RelayPushTarget *self);
