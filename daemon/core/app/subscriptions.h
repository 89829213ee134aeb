/* An app's stored subscriptions, with the requests of its waiting calls laid over them. A request
 * is stored only when it succeeds, so a failure has nothing to undo. The sum of both is kept in the
 * app's member and push target. */
#pragma once

#include "core/account/push-target.h"
#include "core/app/registration.h"
#include "core/app/topic-request.h"

typedef struct {
  const RelayRegistration *app;
  RelayPushTarget *target;
  GHashTable *stored;   /* topic (owned) → RelayTopicOptions (owned) */
  GPtrArray *requests;  /* RelayTopicRequest (unowned), oldest first */
  GHashTable *released; /* the set of topics (owned) of the requests that were just removed */
  gboolean changed;     /* since SubscriptionsChanged was last sent */
} RelaySubscriptions;

/* What a SignIn does to the subscriptions. */
typedef struct {
  const char *old_own_topic; /* (nullable): set if it becomes the new user's */
  const char *new_own_topic;
  gboolean clears_join;
} RelayUserChange;

RelaySubscriptions *relay_subscriptions_new (const RelayRegistration *app, RelayPushTarget *target);
void relay_subscriptions_free (RelaySubscriptions *self);
/* For one that the store has. */
void relay_subscriptions_load (RelaySubscriptions *self, const char *topic,
                               const RelayTopicOptions *options);

void relay_subscriptions_add_request (RelaySubscriptions *self, RelayTopicRequest *request);
void relay_subscriptions_end_joining (RelaySubscriptions *self, RelayTopicRequest *request);
/* The request stays until it is removed. */
gboolean relay_subscriptions_store_request (RelaySubscriptions *self,
                                            const RelayTopicRequest *request, GError **error);
/* Its topics are still wanted until end_removals(), which looks at each of them once. */
void relay_subscriptions_remove_request (RelaySubscriptions *self, RelayTopicRequest *request);
void relay_subscriptions_end_removals (RelaySubscriptions *self);

/* Skips the topics that the app does not have. */
gboolean relay_subscriptions_drop (RelaySubscriptions *self, GPtrArray *topics, GError **error);

/* The first belongs in the SignIn's transaction. The second follows once the registration has the
 * new record; `new_member` is for a change of account. */
void relay_subscriptions_write_user_change (RelaySubscriptions *self,
                                            const RelayUserChange *change);
void relay_subscriptions_apply_user_change (RelaySubscriptions *self, const RelayUserChange *change,
                                            gboolean new_member);

/* Whether the topic needs a subscriber row. */
gboolean relay_subscriptions_is_joined (const RelaySubscriptions *self, const char *topic);
/* Returns RelaySubscriptionStatus items, sorted by topic. */
GArray *relay_subscriptions_list (const RelaySubscriptions *self);

/* The grant of a topic has changed, or that of all for NULL. */
void relay_subscriptions_note_answer (RelaySubscriptions *self, const char *topic);
/* Sends SubscriptionsChanged if it is due. */
void relay_subscriptions_announce (RelaySubscriptions *self);
