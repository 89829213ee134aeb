/* The client's calls about an app's sign-in, and about the daemon. */
#include "client.h"
#include "wait.h"

/**
 * push_relay_client_sign_in:
 * @self: a client
 * @account: the account and its credential
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Gives the app an account, or a new credential for the one that it has. Subscriptions carry over.
 *
 * Success means that the daemon has stored it. The broker's verdict comes from
 * [method@Client.subscribe], and in [property@Client:state].
 */
void
push_relay_client_sign_in (PushRelayClient *self, PushRelayAccount *account,
                           GCancellable *cancellable, GAsyncReadyCallback callback,
                           gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (account));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  GError *error = NULL;
  GVariant *keys = client_account_to_variant (account, &error);

  if (!keys) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"SignIn", g_variant_new ("(s@a{sv})", self->context.app, keys)};
  self->expiry_known = TRUE;
  /* What was read and not yet emitted may be another user's. */
  client_receiver_rewind (self->receiver);
  client_call (&self->context, &call, task);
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
  return client_call_succeeded (self, result, error);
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
 * can sign in again afterwards.
 */
void
push_relay_client_sign_out (PushRelayClient *self, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  ClientCall call = {"SignOut", g_variant_new ("(s)", self->context.app)};

  client_receiver_rewind (self->receiver);
  client_call (&self->context, &call, task);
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
  return client_call_succeeded (self, result, error);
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
 * push_relay_client_query_status:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Asks the daemon about the app.
 */
void
push_relay_client_query_status (PushRelayClient *self, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  ClientCall call = {"GetStatus", g_variant_new ("(s)", self->context.app), "(a{sv})"};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_query_status_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.query_status].
 *
 * Returns: (transfer full): the status, or `NULL` on failure
 */
PushRelayStatus *
push_relay_client_query_status_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  g_autoptr (GVariant) reply = client_call_finish_for (self, result, error);

  return reply ? client_status_new (reply) : NULL;
}

/**
 * push_relay_client_query_status_sync:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.query_status], and blocks until it is done.
 *
 * Returns: (transfer full): the status, or `NULL` on failure
 */
PushRelayStatus *
push_relay_client_query_status_sync (PushRelayClient *self, GCancellable *cancellable,
                                     GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_query_status (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_query_status_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_list_apps:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Lists all apps that are signed in. In a Flatpak, that is the app and its profiles only.
 */
void
push_relay_client_list_apps (PushRelayClient *self, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  ClientCall call = {"ListApps", g_variant_new ("()"), "(as)"};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_list_apps_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.list_apps].
 *
 * Returns: (transfer full): their ids, or `NULL` on failure
 */
GStrv
push_relay_client_list_apps_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  g_autoptr (GVariant) reply = client_call_finish_for (self, result, error);
  GStrv apps = NULL;

  if (reply)
    g_variant_get (reply, "(^as)", &apps);
  return apps;
}

/**
 * push_relay_client_list_apps_sync:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.list_apps], and blocks until it is done.
 *
 * Returns: (transfer full): their ids, or `NULL` on failure
 */
GStrv
push_relay_client_list_apps_sync (PushRelayClient *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_list_apps (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_list_apps_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_query_daemon_version:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Asks for the daemon's release, which also shows that it is installed and answers.
 */
void
push_relay_client_query_daemon_version (PushRelayClient *self, GCancellable *cancellable,
                                        GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);
  ClientCall call = {"Get", g_variant_new ("(ss)", RELAY_INTERFACE, "Version"), "(v)",
                     CLIENT_CALL_PROPERTIES};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_query_daemon_version_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.query_daemon_version].
 *
 * Returns: (transfer full): a version such as `0.1.0`, or `NULL` on failure
 */
char *
push_relay_client_query_daemon_version_finish (PushRelayClient *self, GAsyncResult *result,
                                               GError **error)
{
  g_autoptr (GVariant) reply = client_call_finish_for (self, result, error);
  g_autoptr (GVariant) version = NULL;

  if (!reply)
    return NULL;
  g_variant_get (reply, "(v)", &version);
  return g_variant_dup_string (version, NULL);
}

/**
 * push_relay_client_query_daemon_version_sync:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.query_daemon_version], and blocks until it is done.
 *
 * Returns: (transfer full): a version such as `0.1.0`, or `NULL` on failure
 */
char *
push_relay_client_query_daemon_version_sync (PushRelayClient *self, GCancellable *cancellable,
                                             GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_query_daemon_version (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_query_daemon_version_finish (self, client_wait_for_result (&wait),
                                                        error);
}
