/* The handle that remembers the topics of one call to subscribe. */
#include "push-relay-subscription.h"
#include "client.h"
#include "wait.h"

/**
 * PushRelaySubscription:
 *
 * A handle on the topics of one call to [method@Client.subscribe].
 *
 * Unreferencing it changes nothing: the app stays subscribed, also once it is closed. An app has
 * each topic once, so handles that share a topic act on the same subscription. A handle made for
 * the user's own topic acts on that of whoever is signed in.
 */
struct _PushRelaySubscription {
  GObject parent_instance;

  PushRelayClient *client; /* (owned) */
  GStrv asked;             /* (owned) (nullable) */
  GStrv resolved;          /* (owned) */
};

G_DEFINE_FINAL_TYPE (PushRelaySubscription, push_relay_subscription, G_TYPE_OBJECT)

static void
finalize (GObject *object)
{
  PushRelaySubscription *self = PUSH_RELAY_SUBSCRIPTION (object);

  g_clear_object (&self->client);
  g_strfreev (self->asked);
  g_strfreev (self->resolved);
  G_OBJECT_CLASS (push_relay_subscription_parent_class)->finalize (object);
}

static void
push_relay_subscription_class_init (PushRelaySubscriptionClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
}

static void
push_relay_subscription_init (PushRelaySubscription *self)
{
}

PushRelaySubscription *
client_subscription_new (PushRelayClient *client, const char *const *asked,
                         const char *const *resolved)
{
  PushRelaySubscription *self = g_object_new (PUSH_RELAY_TYPE_SUBSCRIPTION, NULL);

  self->client = g_object_ref (client);
  self->asked = g_strdupv ((GStrv) asked);
  self->resolved = g_strdupv ((GStrv) resolved);
  return self;
}

/**
 * push_relay_subscription_get_topics:
 * @self: a subscription
 *
 * Gets the topics as the daemon named them at the time, with the own topic as `users/<user id>`.
 *
 * Returns: (array zero-terminated=1) (transfer none): the topics
 */
const char *const *
push_relay_subscription_get_topics (PushRelaySubscription *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_SUBSCRIPTION (self), NULL);
  return (const char *const *) self->resolved;
}

/**
 * push_relay_subscription_update:
 * @self: a subscription
 * @options: the options to change
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Sets the given options on all of the topics, and keeps the rest. A topic that was dropped is
 * subscribed again.
 */
void
push_relay_subscription_update (PushRelaySubscription *self, PushRelayOptions *options,
                                GCancellable *cancellable, GAsyncReadyCallback callback,
                                gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_SUBSCRIPTION (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_subscription_update, cancellable, callback, user_data);

  client_subscribe (self->client, (const char *const *) self->asked, options, task);
}

/**
 * push_relay_subscription_update_finish:
 * @self: a subscription
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Subscription.update].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_subscription_update_finish (PushRelaySubscription *self, GAsyncResult *result,
                                       GError **error)
{
  return client_call_succeeded (self, push_relay_subscription_update, result, error);
}

/**
 * push_relay_subscription_update_sync:
 * @self: a subscription
 * @options: the options to change
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Subscription.update], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_subscription_update_sync (PushRelaySubscription *self, PushRelayOptions *options,
                                     GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_SUBSCRIPTION (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_subscription_update (self, options, cancellable, client_wait_on_ready, &wait);
  return push_relay_subscription_update_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_subscription_drop:
 * @self: a subscription
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Unsubscribes the app from the topics. Messages that are in the inbox stay there.
 */
void
push_relay_subscription_drop (PushRelaySubscription *self, GCancellable *cancellable,
                              GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_SUBSCRIPTION (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_subscription_drop, cancellable, callback, user_data);

  client_unsubscribe (self->client, (const char *const *) self->asked, task);
}

/**
 * push_relay_subscription_drop_finish:
 * @self: a subscription
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Subscription.drop].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_subscription_drop_finish (PushRelaySubscription *self, GAsyncResult *result,
                                     GError **error)
{
  return client_call_succeeded (self, push_relay_subscription_drop, result, error);
}

/**
 * push_relay_subscription_drop_sync:
 * @self: a subscription
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Subscription.drop], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_subscription_drop_sync (PushRelaySubscription *self, GCancellable *cancellable,
                                   GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_SUBSCRIPTION (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_subscription_drop (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_subscription_drop_finish (self, client_wait_for_result (&wait), error);
}
