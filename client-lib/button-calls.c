/* The client's calls about buttons and the launcher's badge. */
#include "client.h"
#include "keys.h"
#include "push-relay-client.h"
#include "wait.h"

/**
 * push_relay_client_set_actions:
 * @self: a client
 * @category: (nullable): the `notification.action` of the messages; `NULL` or empty for all
 *   that have no category of their own
 * @buttons: (array length=n_buttons) (nullable): up to 3 buttons; none to remove the category
 * @n_buttons: how many there are
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Stores the buttons for a category of notifications. The app names its buttons, and a sender can
 * only choose among the categories.
 *
 * A press is kept in the inbox and starts the app if it is closed. It comes as
 * [signal@Client::pressed].
 *
 * Since: 0.2
 */
void
push_relay_client_set_actions (PushRelayClient *self, const char *category,
                               PushRelayButton **buttons, gsize n_buttons,
                               GCancellable *cancellable, GAsyncReadyCallback callback,
                               gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  g_return_if_fail (buttons != NULL || n_buttons == 0);

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_set_actions, cancellable, callback, user_data);
  g_auto (GVariantBuilder) list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  GError *error = NULL;

  if (category)
    client_check_text (category, "category", &error);
  for (gsize i = 0; i < n_buttons && !error; i++) {
    GVariant *keys = client_keys_to_variant (buttons[i], &error);

    if (keys)
      g_variant_builder_add_value (&list, keys);
  }
  if (error) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"SetActions",
                     g_variant_new ("(ssaa{sv})", self->context.app, category ?: "", &list)};
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_set_actions_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.set_actions].
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_set_actions_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_set_actions, result, error);
}

/**
 * push_relay_client_set_actions_sync:
 * @self: a client
 * @category: (nullable): the `notification.action` of the messages; `NULL` or empty for all
 *   that have no category of their own
 * @buttons: (array length=n_buttons) (nullable): up to 3 buttons; none to remove the category
 * @n_buttons: how many there are
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.set_actions], and blocks until it is done.
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_set_actions_sync (PushRelayClient *self, const char *category,
                                    PushRelayButton **buttons, gsize n_buttons,
                                    GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);
  g_return_val_if_fail (buttons != NULL || n_buttons == 0, FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_set_actions (self, category, buttons, n_buttons, cancellable,
                                 client_wait_on_ready, &wait);
  return push_relay_client_set_actions_finish (self, client_wait_for_result (&wait), error);
}

/**
 * push_relay_client_set_badge:
 * @self: a client
 * @count: the number; 0 hides it
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Stores the number on the app's launcher icon, for docks that show one. A message's
 * `notification.badge` sets it too.
 *
 * Since: 0.2
 */
void
push_relay_client_set_badge (PushRelayClient *self, guint count, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_set_badge, cancellable, callback, user_data);
  ClientCall call = {"SetBadge", g_variant_new ("(su)", self->context.app, count)};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_set_badge_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.set_badge].
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_set_badge_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_succeeded (self, push_relay_client_set_badge, result, error);
}

/**
 * push_relay_client_set_badge_sync:
 * @self: a client
 * @count: the number; 0 hides it
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.set_badge], and blocks until it is done.
 *
 * Returns: whether it succeeded
 *
 * Since: 0.2
 */
gboolean
push_relay_client_set_badge_sync (PushRelayClient *self, guint count, GCancellable *cancellable,
                                  GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_set_badge (self, count, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_set_badge_finish (self, client_wait_for_result (&wait), error);
}
