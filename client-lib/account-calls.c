/* The client's calls about an app's sign-in. */
#include "client.h"
#include "keys.h"
#include "push-relay-client.h"
#include "wait.h"

/* What was read and not yet emitted may be another user's. */
static void
forget_account (gpointer client, gpointer data)
{
  PushRelayClient *self = client;

  client_watch_forget_expiry (self->watch);
  client_receiver_rewind (self->receiver);
}

/**
 * push_relay_client_sign_in:
 * @self: a client
 * @account: the account and its credential
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Gives the app an account, or a new credential for the one that it has.
 *
 * **Topics and muting stay with the app, also when another user signs in.** For a change of user,
 * call [method@Client.sign_out] first, or [method@Client.set_subscriptions] afterwards.
 *
 * Success means that the daemon has stored it. The broker's answer comes from
 * [method@Client.subscribe], and in [property@Client:state].
 */
void
push_relay_client_sign_in (PushRelayClient *self, PushRelayAccount *account,
                           GCancellable *cancellable, GAsyncReadyCallback callback,
                           gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (account));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_sign_in, cancellable, callback, user_data);
  GError *error = NULL;
  GVariant *keys = client_keys_to_variant (account, &error);

  if (!keys) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"SignIn", g_variant_new ("(s@a{sv})", self->context.app, keys)};
  if (client_keys_is_set (account, "provider"))
    call.new_key = "provider";
  client_call (&self->context, &call, task);
  client_context_invoke (&self->context, forget_account, NULL, NULL);
}

/**
 * push_relay_client_sign_in_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.sign_in].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_sign_in_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_sign_in, result, error);
}

/**
 * push_relay_client_sign_in_sync:
 * @self: a client
 * @account: the account and its credential
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.sign_in], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_sign_in_sync (PushRelayClient *self, PushRelayAccount *account,
                                GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (account), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_sign_in (self, account, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_sign_in_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_sign_out:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Has the daemon erase the app's credential, subscriptions, messages and notifications. The client
 * can sign in again afterwards. The session stays valid on the server: see
 * [method@Client.end_session].
 */
void
push_relay_client_sign_out (PushRelayClient *self, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_sign_out, cancellable, callback, user_data);
  ClientCall call = {"SignOut", g_variant_new ("(s)", self->context.app)};

  client_call (&self->context, &call, task);
  client_context_invoke (&self->context, forget_account, NULL, NULL);
}

/**
 * push_relay_client_sign_out_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.sign_out].
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_sign_out_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_sign_out, result, error);
}

/**
 * push_relay_client_sign_out_sync:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.sign_out], and blocks until it is done.
 *
 * Returns: whether it succeeded
 */
gboolean
push_relay_client_sign_out_sync (PushRelayClient *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_sign_out (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_sign_out_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_end_session:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Ends the app's session on the Appwrite server, then does [method@Client.sign_out]. It needs an
 * account with [property@Account:endpoint]. If the server cannot be asked, or the JWT has expired,
 * the call fails and the app stays signed in.
 *
 * Since: 0.2
 */
void
push_relay_client_end_session (PushRelayClient *self, GCancellable *cancellable,
                               GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_end_session, cancellable, callback, user_data);
  ClientCall call = {"EndSession", g_variant_new ("(s)", self->context.app)};

  client_call (&self->context, &call, task);
  client_context_invoke (&self->context, forget_account, NULL, NULL);
}

/**
 * push_relay_client_end_session_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.end_session].
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_end_session_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_end_session, result, error);
}

/**
 * push_relay_client_end_session_sync:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.end_session], and blocks until it is done.
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_end_session_sync (PushRelayClient *self, GCancellable *cancellable,
                                    GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_end_session (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_end_session_finish (self, client_wait_for_result (&wait), error);
}
