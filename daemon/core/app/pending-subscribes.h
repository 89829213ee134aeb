/* Subscribe, SetSubscriptions and Unsubscribe for one app, and its calls that wait. */
#pragma once

#include "core/app/subscriptions.h"

typedef struct RelayPendingSubscribes RelayPendingSubscribes;

RelayPendingSubscribes *relay_pending_subscribes_new (RelaySubscriptions *subscriptions);
/* Its calls must have ended. */
void relay_pending_subscribes_free (RelayPendingSubscribes *self);

void relay_pending_subscribes_add (RelayPendingSubscribes *self, const char *const *topics,
                                   const RelaySubscribeOptions *options, RelaySubscribeFunc done,
                                   gpointer user_data);
gboolean relay_pending_subscribes_unsubscribe (RelayPendingSubscribes *self,
                                               const char *const *topics, GError **error);

/* Answers those whose outcome is known. */
void relay_pending_subscribes_complete (RelayPendingSubscribes *self);

void relay_pending_subscribes_fail (RelayPendingSubscribes *self, const GError *error);
/* Only those that wait for subscriber rows. */
void relay_pending_subscribes_fail_joining (RelayPendingSubscribes *self, const GError *error);
