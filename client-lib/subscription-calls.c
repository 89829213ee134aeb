/* The client's calls about subscriptions. */
#include "client.h"
#include "keys.h"
#include "push-relay-client.h"
#include "wait.h"

static void
call_with_options (PushRelayClient *self, const char *method, const char *const *topics,
                   PushRelayOptions *options, GTask *task)
{
  static const char *const version_2_keys[] = {"join", "silent-withdraws", "muted"};
  GError *error = NULL;
  g_autoptr (GVariant) list = client_strv_to_variant (topics, "topic", &error);
  GVariant *keys = list ? client_keys_to_variant (options, &error) : NULL;

  if (!keys) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {
      method, g_variant_new ("(s@as@a{sv})", self->context.app, g_steal_pointer (&list), keys),
      "(as)"};
  for (gsize i = 0; !call.new_key && i < G_N_ELEMENTS (version_2_keys); i++) {
    if (client_keys_is_set (options, version_2_keys[i]))
      call.new_key = version_2_keys[i];
  }
  client_call (&self->context, &call, task);
}

void
client_subscribe (PushRelayClient *self, const char *const *topics, PushRelayOptions *options,
                  GTask *task)
{
  call_with_options (self, "Subscribe", topics, options, task);
}

void
client_unsubscribe (PushRelayClient *self, const char *const *topics, GTask *task)
{
  GError *error = NULL;
  GVariant *list = client_strv_to_variant (topics, "topic", &error);

  if (!list) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"Unsubscribe", g_variant_new ("(s@as)", self->context.app, list)};
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_subscribe:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topic ids; `NULL` or none for the user's own topic
 * @options: (nullable): the options to set
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Subscribes the app, and waits until the broker has granted every topic, unless
 * [property@Options:wait] is off. If one is denied, none is added.
 *
 * The subscription outlives the process. For a topic that the app has already, this sets the given
 * options and keeps the rest, so it is safe to call at every start.
 *
 * **Pass all topics in one call.** That is one request to the broker, while calls for one topic
 * each are spaced out to keep within Appwrite's rate limit. An empty list means the own topic; for
 * a list that may be empty, use [method@Client.set_subscriptions].
 */
void
push_relay_client_subscribe (PushRelayClient *self, const char *const *topics,
                             PushRelayOptions *options, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_subscribe, cancellable, callback, user_data);

  g_task_set_task_data (task, g_strdupv ((GStrv) topics), (GDestroyNotify) g_strfreev);
  client_subscribe (self, topics, options, task);
}

/**
 * push_relay_client_subscribe_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.subscribe].
 *
 * Returns: (transfer full): a handle, which need not be kept, or `NULL` on failure
 */
PushRelaySubscription *
push_relay_client_subscribe_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  g_autoptr (GVariant) reply =
      client_call_finish_for (self, push_relay_client_subscribe, result, error);
  g_autofree const char **resolved = NULL;

  if (!reply)
    return NULL;
  g_variant_get (reply, "(^a&s)", &resolved);
  return client_subscription_new (self, g_task_get_task_data (G_TASK (result)), resolved);
}

/**
 * push_relay_client_subscribe_sync:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topic ids; `NULL` or none for the user's own topic
 * @options: (nullable): the options to set
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.subscribe], and blocks until it is done.
 *
 * Returns: (transfer full): a handle, which need not be kept, or `NULL` on failure
 */
PushRelaySubscription *
push_relay_client_subscribe_sync (PushRelayClient *self, const char *const *topics,
                                  PushRelayOptions *options, GCancellable *cancellable,
                                  GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_subscribe (self, topics, options, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_subscribe_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_unsubscribe:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topic ids; `NULL` or none for the user's own topic
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Ends the app's subscriptions to these topics, whichever process made them. Messages that are in
 * the inbox stay there.
 *
 * **An empty list unsubscribes the user's own topic.** For a computed list, which may be empty, use
 * [method@Client.set_subscriptions] with the topics to keep.
 */
void
push_relay_client_unsubscribe (PushRelayClient *self, const char *const *topics,
                               GCancellable *cancellable, GAsyncReadyCallback callback,
                               gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_unsubscribe, cancellable, callback, user_data);

  client_unsubscribe (self, topics, task);
}

/**
 * push_relay_client_unsubscribe_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.unsubscribe].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_unsubscribe_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_unsubscribe, result, error);
}

/**
 * push_relay_client_unsubscribe_sync:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topic ids; `NULL` or none for the user's own topic
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.unsubscribe], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_unsubscribe_sync (PushRelayClient *self, const char *const *topics,
                                    GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_unsubscribe (self, topics, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_unsubscribe_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_set_subscriptions:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topic ids; `NULL` or none for no topic at all
 * @options: (nullable): the options to set
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Subscribes the app to exactly these topics and drops its others, all or nothing. This is the call
 * for an app that knows its topics, and after a change of user.
 *
 * Unlike in [method@Client.subscribe], an empty list means none, and the own topic must be named:
 * `users/<user id>`.
 *
 * Since: 0.2
 */
void
push_relay_client_set_subscriptions (PushRelayClient *self, const char *const *topics,
                                     PushRelayOptions *options, GCancellable *cancellable,
                                     GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_set_subscriptions, cancellable, callback, user_data);

  call_with_options (self, "SetSubscriptions", topics, options, task);
}

/**
 * push_relay_client_set_subscriptions_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.set_subscriptions].
 *
 * Returns: (transfer full): the topics, or `NULL` on failure
 *
 * Since: 0.2
 */
GStrv
push_relay_client_set_subscriptions_finish (PushRelayClient *self, GAsyncResult *result,
                                            GError **error)
{
  g_autoptr (GVariant) reply =
      client_call_finish_for (self, push_relay_client_set_subscriptions, result, error);
  GStrv topics = NULL;

  if (reply)
    g_variant_get (reply, "(^as)", &topics);
  return topics;
}

/**
 * push_relay_client_set_subscriptions_sync:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topic ids; `NULL` or none for no topic at all
 * @options: (nullable): the options to set
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.set_subscriptions], and blocks until it is done.
 *
 * Returns: (transfer full): the topics, or `NULL` on failure
 *
 * Since: 0.2
 */
GStrv
push_relay_client_set_subscriptions_sync (PushRelayClient *self, const char *const *topics,
                                          PushRelayOptions *options, GCancellable *cancellable,
                                          GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_set_subscriptions (self, topics, options, cancellable, client_wait_on_ready,
                                       &wait);
  return push_relay_client_set_subscriptions_finish (self, client_wait_for_result (&wait), error);
}
