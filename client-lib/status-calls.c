/* The client's calls that ask about the app and the daemon. */
#include "client.h"
#include "push-relay-client.h"
#include "push-relay-error.h"
#include "status-private.h"
#include "wait.h"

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

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_query_status, cancellable, callback, user_data);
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
  g_autoptr (GVariant) reply =
      client_call_finish_for (self, push_relay_client_query_status, result, error);

  return reply ? client_status_new (self->context.app, reply) : NULL;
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

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_list_apps, cancellable, callback, user_data);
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
  g_autoptr (GVariant) reply =
      client_call_finish_for (self, push_relay_client_list_apps, result, error);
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

  g_autoptr (GTask) task = client_task_new (self, push_relay_client_query_daemon_version,
                                            cancellable, callback, user_data);
  ClientCall call = client_call_for_property ("Version");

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
  g_autoptr (GVariant) reply =
      client_call_finish_for (self, push_relay_client_query_daemon_version, result, error);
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

/**
 * push_relay_client_query_interface_version:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Asks which version of the D-Bus interface the daemon has. With 1, the calls and options that are
 * new in 0.2 fail with `PUSH_RELAY_ERROR_NOT_SUPPORTED`.
 *
 * Since: 0.2
 */
void
push_relay_client_query_interface_version (PushRelayClient *self, GCancellable *cancellable,
                                           GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task = client_task_new (self, push_relay_client_query_interface_version,
                                            cancellable, callback, user_data);
  ClientCall call = client_call_for_property ("InterfaceVersion");

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_query_interface_version_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.query_interface_version].
 *
 * Returns: the version, or 0 on failure
 *
 * Since: 0.2
 */
guint
push_relay_client_query_interface_version_finish (PushRelayClient *self, GAsyncResult *result,
                                                  GError **error)
{
  g_autoptr (GVariant) reply =
      client_call_finish_for (self, push_relay_client_query_interface_version, result, error);

  return client_read_interface_version (reply);
}

/**
 * push_relay_client_query_interface_version_sync:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.query_interface_version], and blocks until it is done.
 *
 * Returns: the version, or 0 on failure
 *
 * Since: 0.2
 */
guint
push_relay_client_query_interface_version_sync (PushRelayClient *self, GCancellable *cancellable,
                                                GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), 0);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_query_interface_version (self, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_query_interface_version_finish (self, client_wait_for_result (&wait),
                                                           error);
}

/**
 * push_relay_client_query_daemon_proxy:
 * @self: a client
 * @url: a broker's URL
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Asks which proxy the daemon would use for @url. It may differ from the caller's, since the daemon
 * has the environment of the session.
 *
 * Since: 0.2
 */
void
push_relay_client_query_daemon_proxy (PushRelayClient *self, const char *url,
                                      GCancellable *cancellable, GAsyncReadyCallback callback,
                                      gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  g_return_if_fail (url != NULL);

  g_autoptr (GTask) task = client_task_new (self, push_relay_client_query_daemon_proxy, cancellable,
                                            callback, user_data);
  GError *error = NULL;

  if (!client_check_text (url, "url", &error)) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"GetProxy", g_variant_new ("(s)", url), "(s)",
                     .interface = "org.pushrelay.Diagnostics1"};
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_query_daemon_proxy_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.query_daemon_proxy].
 *
 * Returns: (transfer full): the proxy, empty for none, or `NULL` on failure
 *
 * Since: 0.2
 */
char *
push_relay_client_query_daemon_proxy_finish (PushRelayClient *self, GAsyncResult *result,
                                             GError **error)
{
  g_autoptr (GVariant) reply =
      client_call_finish_for (self, push_relay_client_query_daemon_proxy, result, error);
  char *proxy = NULL;

  if (reply)
    g_variant_get (reply, "(s)", &proxy);
  return proxy;
}

/**
 * push_relay_client_query_daemon_proxy_sync:
 * @self: a client
 * @url: a broker's URL
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.query_daemon_proxy], and blocks until it is done.
 *
 * Returns: (transfer full): the proxy, empty for none, or `NULL` on failure
 *
 * Since: 0.2
 */
char *
push_relay_client_query_daemon_proxy_sync (PushRelayClient *self, const char *url,
                                           GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);
  g_return_val_if_fail (url != NULL, NULL);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_query_daemon_proxy (self, url, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_query_daemon_proxy_finish (self, client_wait_for_result (&wait), error);
}
