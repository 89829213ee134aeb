/* An app's subscriptions: Subscribe, SetSubscriptions and Unsubscribe. Wherever it appears,
 * `refusal` says why the app needs a credential, or is NULL. */
#pragma once

#include "core/account/account.h"
#include "core/account/push-target.h"

typedef struct RelaySubscriptions RelaySubscriptions;

/* What a SignIn does to the subscriptions. */
typedef struct {
  gboolean is_other_user;    /* who inherits the own topic alone */
  const char *old_own_topic; /* (nullable): set if it becomes the new user's */
  const char *new_own_topic;
  gboolean clears_join; /* always for another user */
} RelayUserChange;

/* Both are borrowed. It needs a member before any other call. */
RelaySubscriptions *relay_subscriptions_new (const RelayAppRecord *record, RelayPushTarget *target);
/* Its calls must have ended. */
void relay_subscriptions_free (RelaySubscriptions *self);
void relay_subscriptions_set_member (RelaySubscriptions *self, RelayAccount *account,
                                     RelayMember *member);
/* For one that the store has. */
void relay_subscriptions_load (RelaySubscriptions *self, const char *topic,
                               const RelayTopicOptions *options);

void relay_subscriptions_add (RelaySubscriptions *self, const char *const *topics,
                              const RelaySubscribeOptions *options, const char *refusal,
                              RelaySubscribeFunc done, gpointer user_data);
gboolean relay_subscriptions_unsubscribe (RelaySubscriptions *self, const char *const *topics,
                                          GError **error);
/* Answers the calls whose outcome is known. */
void relay_subscriptions_reconcile (RelaySubscriptions *self, const char *refusal);
void relay_subscriptions_fail (RelaySubscriptions *self, const GError *error);
/* Only the calls that wait for subscriber rows. */
void relay_subscriptions_fail_joining (RelaySubscriptions *self, const GError *error);

/* The first belongs in the SignIn's transaction, and the second follows it. `new_member` is for a
 * change of account. */
void relay_subscriptions_write_user_change (RelaySubscriptions *self,
                                            const RelayUserChange *change);
void relay_subscriptions_apply_user_change (RelaySubscriptions *self, const RelayUserChange *change,
                                            gboolean new_member);

/* These two leave out what calls are still waiting for. The list holds RelaySubscriptionStatus
 * items, sorted by topic. */
gboolean relay_subscriptions_are_empty (const RelaySubscriptions *self);
GArray *relay_subscriptions_list (const RelaySubscriptions *self);

/* The grant of a topic has changed, or that of all for NULL. */
void relay_subscriptions_note_answer (RelaySubscriptions *self, const char *topic);
/* Whether SubscriptionsChanged has become due since the last call. */
gboolean relay_subscriptions_take_change (RelaySubscriptions *self);
