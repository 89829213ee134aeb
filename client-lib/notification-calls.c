/* The client's calls that mute and close notifications. */
#include "client.h"
#include "keys.h"
#include "push-relay-client.h"
#include "wait.h"

static void
remember_visible (gpointer client, gpointer match)
{
  client_watch_set_visible (PUSH_RELAY_CLIENT (client)->watch, match);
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
 * The choice belongs to the app, and so also holds for the next user who signs in.
 */
void
push_relay_client_set_muted (PushRelayClient *self, gboolean muted, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_set_muted, cancellable, callback, user_data);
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
  return client_call_succeeded (self, push_relay_client_set_muted, result, error);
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
 *
 * **A `NULL` or empty tag closes all of the app's notifications**, and [method@Message.get_tag] is
 * `NULL` for a message without one. For a tag that may be missing, use
 * [method@Client.withdraw_matching], for which an empty match closes none.
 */
void
push_relay_client_withdraw (PushRelayClient *self, const char *tag, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_withdraw, cancellable, callback, user_data);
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
  return client_call_succeeded (self, push_relay_client_withdraw, result, error);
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

/**
 * push_relay_client_mute_for:
 * @self: a client
 * @seconds: for how long; 0 unmutes
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Mutes the app for a time, by the wall clock and across restarts. This and
 * [method@Client.set_muted] replace each other.
 *
 * Since: 0.2
 */
void
push_relay_client_mute_for (PushRelayClient *self, guint seconds, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_mute_for, cancellable, callback, user_data);
  ClientCall call = {"MuteFor", g_variant_new ("(su)", self->context.app, seconds)};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_mute_for_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.mute_for].
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_mute_for_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_mute_for, result, error);
}

/**
 * push_relay_client_mute_for_sync:
 * @self: a client
 * @seconds: for how long; 0 unmutes
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.mute_for], and blocks until it is done.
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_mute_for_sync (PushRelayClient *self, guint seconds, GCancellable *cancellable,
                                 GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_mute_for (self, seconds, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_mute_for_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_withdraw_matching:
 * @self: a client
 * @match: (nullable): the messages; `NULL` for none
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Closes the app's notifications that fit @match, and drops those that still wait.
 *
 * Since: 0.2
 */
void
push_relay_client_withdraw_matching (PushRelayClient *self, PushRelayMatch *match,
                                     GCancellable *cancellable, GAsyncReadyCallback callback,
                                     gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_withdraw_matching, cancellable, callback, user_data);
  GError *error = NULL;
  GVariant *keys = client_keys_to_variant (match, &error);

  if (!keys) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"WithdrawMatching", g_variant_new ("(s@a{sv})", self->context.app, keys)};
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_withdraw_matching_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.withdraw_matching].
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_withdraw_matching_finish (PushRelayClient *self, GAsyncResult *result,
                                            GError **error)
{
  return client_call_succeeded (self, push_relay_client_withdraw_matching, result, error);
}

/**
 * push_relay_client_withdraw_matching_sync:
 * @self: a client
 * @match: (nullable): the messages; `NULL` for none
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.withdraw_matching], and blocks until it is done.
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_withdraw_matching_sync (PushRelayClient *self, PushRelayMatch *match,
                                          GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_withdraw_matching (self, match, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_withdraw_matching_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_set_visible:
 * @self: a client
 * @match: (nullable): the messages; `NULL` for none
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Says which messages the app has on screen, such as the topic of an open room. Those give no
 * notification, while all others still do.
 *
 * Each call replaces the last. The client repeats it when the daemon restarts or the app signs in,
 * and takes it back when it is dropped. The daemon keeps one match for each app and connection to
 * the bus, so use one client for an app.
 *
 * Since: 0.2
 */
void
push_relay_client_set_visible (PushRelayClient *self, PushRelayMatch *match,
                               GCancellable *cancellable, GAsyncReadyCallback callback,
                               gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_set_visible, cancellable, callback, user_data);
  GError *error = NULL;
  GVariant *keys = client_keys_to_variant (match, &error);

  if (!keys) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"SetVisible", g_variant_new ("(s@a{sv})", self->context.app, keys)};
  client_context_invoke (&self->context, remember_visible, match ? g_variant_ref (keys) : NULL,
                         (GDestroyNotify) g_variant_unref);
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_set_visible_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.set_visible].
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_set_visible_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_set_visible, result, error);
}

/**
 * push_relay_client_set_visible_sync:
 * @self: a client
 * @match: (nullable): the messages; `NULL` for none
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.set_visible], and blocks until it is done.
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_set_visible_sync (PushRelayClient *self, PushRelayMatch *match,
                                    GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_set_visible (self, match, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_set_visible_finish (self, client_wait_for_result (&wait), error);
}
