/* The client's calls about the inbox. */
#include "client.h"
#include "message-private.h"
#include "push-relay-client.h"
#include "push-relay-error.h"
#include "wait.h"

static void
start (gpointer client, gpointer data)
{
  client_receiver_start (PUSH_RELAY_CLIENT (client)->receiver);
}

static void
stop (gpointer client, gpointer data)
{
  client_receiver_stop (PUSH_RELAY_CLIENT (client)->receiver);
}

static void
acknowledge (gpointer client, gpointer message)
{
  client_receiver_acknowledge (PUSH_RELAY_CLIENT (client)->receiver, message);
}

static void
flush (gpointer client, gpointer task)
{
  client_pending_acks_flush (PUSH_RELAY_CLIENT (client)->acks, task);
}

/**
 * push_relay_client_start_receiving:
 * @self: a client
 *
 * Starts to emit [signal@Client::message], [signal@Client::opened] and [signal@Client::pressed]
 * from the main loop, beginning with the oldest message in the inbox. The app need not be signed in
 * yet. While the client receives, [property@Options:wake] does not start the app.
 *
 * Call it again after connecting further handlers, to get the messages that had none.
 */
void
push_relay_client_start_receiving (PushRelayClient *self)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  client_context_invoke (&self->context, start, NULL, NULL);
}

/**
 * push_relay_client_stop_receiving:
 * @self: a client
 *
 * Emits no further message, even when called from a handler. Messages wait in the inbox until
 * receiving starts again.
 */
void
push_relay_client_stop_receiving (PushRelayClient *self)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  client_context_invoke (&self->context, stop, NULL, NULL);
}

/**
 * push_relay_client_acknowledge:
 * @self: a client
 * @message: a message that this client emitted, and a handler held; or one from
 *   [method@Client.peek]
 *
 * Has the daemon delete the message. The client keeps at it until that is done;
 * [method@Client.flush] tells when.
 */
void
push_relay_client_acknowledge (PushRelayClient *self, PushRelayMessage *message)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  g_return_if_fail (PUSH_RELAY_IS_MESSAGE (message));
  client_context_invoke (&self->context, acknowledge, g_object_ref (message), g_object_unref);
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

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_flush, cancellable, callback, user_data);

  client_context_invoke (&self->context, flush, g_steal_pointer (&task), g_object_unref);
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
  if (client_call_succeeded (self, push_relay_client_flush, result, &failure) ||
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
 * push_relay_client_peek:
 * @self: a client
 * @after: 0, or the [property@Message:entry-id] of the last message of the page before
 * @limit: the most messages to return, up to 4,096; 0 for the daemon's default
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Reads a page of the inbox, oldest first, without waiting for messages and without taking any.
 * Clicks and presses are among them. A page may be short; only an empty one is the end.
 *
 * To delete a message, pass it to [method@Client.acknowledge].
 *
 * Since: 0.2
 */
void
push_relay_client_peek (PushRelayClient *self, guint64 after, guint limit,
                        GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_peek, cancellable, callback, user_data);
  g_auto (GVariantDict) options = G_VARIANT_DICT_INIT (NULL);

  g_variant_dict_insert (&options, "after", "t", after);
  g_variant_dict_insert (&options, "timeout", "i", 0);
  if (limit != 0)
    g_variant_dict_insert (&options, "limit", "u", limit);

  ClientCall call = {"Receive",
                     g_variant_new ("(s@a{sv})", self->context.app, g_variant_dict_end (&options)),
                     "(a(tssuxa{sv}))"};
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_peek_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.peek].
 *
 * Returns: (transfer container) (element-type PushRelayMessage): the messages, or `NULL`
 *
 * Since: 0.2
 */
GPtrArray *
push_relay_client_peek_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  g_autoptr (GVariant) reply = client_call_finish_for (self, push_relay_client_peek, result, error);

  if (!reply)
    return NULL;

  g_autoptr (GVariant) entries = g_variant_get_child_value (reply, 0);
  GPtrArray *messages = g_ptr_array_new_with_free_func (g_object_unref);
  for (gsize i = 0; i < g_variant_n_children (entries); i++) {
    g_autoptr (GVariant) entry = g_variant_get_child_value (entries, i);
    PushRelayMessage *message = client_message_new (entry);

    client_message_set_peeked (message);
    g_ptr_array_add (messages, message);
  }
  return messages;
}

/**
 * push_relay_client_peek_sync:
 * @self: a client
 * @after: 0, or the [property@Message:entry-id] of the last message of the page before
 * @limit: the most messages to return, up to 4,096; 0 for the daemon's default
 * @cancellable: (nullable): a way to stop waiting
 * @error: return location for an error
 *
 * Does [method@Client.peek], and blocks until it is done.
 *
 * Returns: (transfer container) (element-type PushRelayMessage): the messages, or `NULL`
 *
 * Since: 0.2
 */
GPtrArray *
push_relay_client_peek_sync (PushRelayClient *self, guint64 after, guint limit,
                             GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);

  g_auto (ClientWait) wait = client_wait_begin ();
  push_relay_client_peek (self, after, limit, cancellable, client_wait_on_ready, &wait);
  return push_relay_client_peek_finish (self, client_wait_for_result (&wait), error);
}
