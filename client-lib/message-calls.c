/* The client's calls about subscriptions, messages and notifications. */
#include "client.h"
#include "wait.h"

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
 */
void
push_relay_client_subscribe (PushRelayClient *self, const char *const *topics,
                             PushRelayOptions *options, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);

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
  g_autoptr (GVariant) reply = client_call_finish_for (self, result, error);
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
 */
void
push_relay_client_unsubscribe (PushRelayClient *self, const char *const *topics,
                               GCancellable *cancellable, GAsyncReadyCallback callback,
                               gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);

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
  return client_call_succeeded (self, result, error);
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
 * push_relay_client_flush:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Waits until the daemon has stored every acknowledgement made so far. They are sent without it
 * too: this is for a program that must know before it exits.
 */
void
push_relay_client_flush (PushRelayClient *self, GCancellable *cancellable,
                         GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);

  client_pending_acks_flush (self->acks, task);
}

/**
 * push_relay_client_flush_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.flush].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_flush_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  g_autoptr (GError) failure = NULL;

  /* Signing out has deleted the messages just as well. */
  if (client_call_succeeded (self, result, &failure) ||
      g_error_matches (failure, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SIGNED_IN))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/**
 * push_relay_client_flush_sync:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.flush], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_flush_sync (PushRelayClient *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_flush (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_flush_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_set_muted:
 * @self: a client
 * @muted: whether to show no notifications
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Stores the user's choice about the app's notifications. Messages reach the app either way.
 */
void
push_relay_client_set_muted (PushRelayClient *self, gboolean muted, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  ClientCall call = {"SetMuted", g_variant_new ("(sb)", self->context.app, muted)};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_set_muted_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.set_muted].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_set_muted_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, result, error);
}

/**
 * push_relay_client_set_muted_sync:
 * @self: a client
 * @muted: whether to show no notifications
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.set_muted], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_set_muted_sync (PushRelayClient *self, gboolean muted, GCancellable *cancellable,
                                  GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_set_muted (self, muted, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_set_muted_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_withdraw:
 * @self: a client
 * @tag: (nullable): the notification's tag; `NULL` for all of the app's
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Closes notifications, as when the user has seen their messages in the app.
 */
void
push_relay_client_withdraw (PushRelayClient *self, const char *tag, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  GError *error = NULL;

  if (tag && !client_check_text (tag, "tag", &error)) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"Withdraw", g_variant_new ("(ss)", self->context.app, tag ? tag : "")};
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_withdraw_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.withdraw].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_withdraw_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, result, error);
}

/**
 * push_relay_client_withdraw_sync:
 * @self: a client
 * @tag: (nullable): the notification's tag; `NULL` for all of the app's
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.withdraw], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_withdraw_sync (PushRelayClient *self, const char *tag, GCancellable *cancellable,
                                 GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_withdraw (self, tag, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_withdraw_finish (self, client_wait_for_result (&wait), error);
}
