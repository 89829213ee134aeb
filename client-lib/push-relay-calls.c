/* What an app can ask of a client. client-lib/generate adds the `_sync` twin of each asynchronous
 * call, and its `_finish` where that only tells whether it succeeded. */
#include "appwrite/credential.h"
#include "client.h"
#include "keys.h"
#include "message-private.h"
#include "status-private.h"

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

/* `asked` is what the app gave, and `resolved` what the daemon made of it. */
static PushRelaySubscription *
subscription_new (PushRelayClient *client, const char *const *asked, const char *const *resolved)
{
  PushRelaySubscription *self = g_object_new (PUSH_RELAY_TYPE_SUBSCRIPTION, NULL);

  self->client = g_object_ref (client);
  self->asked = asked && *asked ? g_strdupv ((GStrv) asked) : NULL;
  self->resolved = g_strdupv ((GStrv) resolved);
  return self;
}

/* Whom the account claims to be. If that cannot be read, the name is nobody's. */
static char *
read_user (PushRelayAccount *account)
{
  g_autofree char *project = g_strstrip (g_strdup (push_relay_account_get_project (account) ?: ""));
  const char *jwt = push_relay_account_get_jwt (account) ?: "";
  g_autoptr (RelaySecret) session =
      appwrite_session_from_cookies (push_relay_account_get_session (account) ?: "", project, NULL);
  g_auto (AppwriteCredential) credential = {0};

  if (session && *session)
    appwrite_credential_parse (APPWRITE_CREDENTIAL_SESSION, session, &credential, NULL);
  else if (*jwt)
    appwrite_credential_parse (APPWRITE_CREDENTIAL_JWT, jwt, &credential, NULL);
  return client_name_user (project,
                           credential.user_id ?: push_relay_account_get_username (account));
}

static void
resume (gpointer client, gpointer data)
{
  client_receiver_resume (PUSH_RELAY_CLIENT (client)->receiver);
}

static void
on_account_changed (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  ClientContext *context = &PUSH_RELAY_CLIENT (client)->context;
  const char *user = g_task_get_task_data (task);
  GError *error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);

  if (reply || user)
    client_context_invoke (context, client_end_account_change, reply ? NULL : g_strdup (user),
                           g_free);
  else
    client_context_invoke (context, resume, NULL, NULL);
  if (reply)
    client_skip_call (task);
  else
    g_task_return_error (task, error);
}

/* What was read, or is read before the daemon has answered, may be another user's. Returns the task
 * for the call, which ends the pause and then `task`. A sign-in's has its user as task data. */
static GTask *
begin_account_change (PushRelayClient *self, GTask *task)
{
  client_receiver_pause (self->receiver);
  return g_task_new (self, g_task_get_cancellable (task), on_account_changed, g_object_ref (task));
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
 * From this call on, nothing of another user's is emitted, even if it fails. Another user starts
 * without the named topics and the muting of the last.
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
  g_autoptr (GTask) change = begin_account_change (self, task);
  GError *error = NULL;
  GVariant *keys = client_keys_to_variant (account, &error);

  g_task_set_task_data (task, read_user (account), g_free);
  if (!keys) {
    g_task_return_error (change, error);
    return;
  }

  ClientCall call = {"SignIn", g_variant_new ("(s@a{sv})", self->context.app, keys)};
  client_call (&self->context, &call, change);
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
  g_autoptr (GTask) change = begin_account_change (self, task);
  ClientCall call = {"SignOut", g_variant_new ("(s)", self->context.app)};

  client_call (&self->context, &call, change);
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
  g_autoptr (GTask) change = begin_account_change (self, task);
  ClientCall call = {"EndSession", g_variant_new ("(s)", self->context.app)};

  client_call (&self->context, &call, change);
}

static void
call_with_options (PushRelayClient *self, const char *method, const char *const *topics,
                   PushRelayOptions *options, GTask *task)
{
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
  client_call (&self->context, &call, task);
}

static void
unsubscribe (PushRelayClient *self, const char *const *topics, GTask *task)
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
  call_with_options (self, "Subscribe", topics, options, task);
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
  return subscription_new (self, g_task_get_task_data (G_TASK (result)), resolved);
}

/**
 * push_relay_client_unsubscribe:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topic ids; `NULL` for the user's own topic
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Ends the app's subscriptions to these topics, whichever process made them. Messages that are in
 * the inbox stay there. An empty list ends none.
 */
void
push_relay_client_unsubscribe (PushRelayClient *self, const char *const *topics,
                               GCancellable *cancellable, GAsyncReadyCallback callback,
                               gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_unsubscribe, cancellable, callback, user_data);

  if (topics && !*topics)
    client_skip_call (task);
  else
    unsubscribe (self, topics, task);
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
 * for an app that knows its topics.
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
select_presses (gpointer client, gpointer selection)
{
  client_receiver_select_presses (PUSH_RELAY_CLIENT (client)->receiver, selection);
}

static void
acknowledge (gpointer client, gpointer message)
{
  client_receiver_acknowledge (PUSH_RELAY_CLIENT (client)->receiver, message);
}

static void
decline (gpointer client, gpointer message)
{
  client_receiver_decline (PUSH_RELAY_CLIENT (client)->receiver, message);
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
 * push_relay_client_select_presses:
 * @self: a client
 * @topics: (array zero-terminated=1) (nullable): topics, which may have wildcards; `NULL` for all
 * @after: 0, or the [property@Message:entry-id] of the last entry to leave out
 *
 * Has [signal@Client::pressed] take only the presses on these topics and after this entry. The rest
 * stay free for the app's other processes.
 *
 * Since: 0.3
 */
void
push_relay_client_select_presses (PushRelayClient *self, const char *const *topics, guint64 after)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_auto (GVariantDict) selection = G_VARIANT_DICT_INIT (NULL);

  g_variant_dict_insert (&selection, "presses-after", "t", after);
  if (topics)
    g_variant_dict_insert (&selection, "press-topics", "^as", topics);
  client_context_invoke (&self->context, select_presses,
                         g_variant_ref_sink (g_variant_dict_end (&selection)),
                         (GDestroyNotify) g_variant_unref);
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
 * push_relay_client_decline:
 * @self: a client
 * @message: the message that a handler is running for, or one that a handler held
 *
 * Says that the app has failed to deal with the message. It stays in the inbox, later ones flow on,
 * and it comes again at the app's next start. A press is also emitted again after a second, and
 * then at doubling intervals, five times at most. A click is dropped.
 *
 * Since: 0.3
 */
void
push_relay_client_decline (PushRelayClient *self, PushRelayMessage *message)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  g_return_if_fail (PUSH_RELAY_IS_MESSAGE (message));
  push_relay_message_hold (message);
  client_context_invoke (&self->context, decline, g_object_ref (message), g_object_unref);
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

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_set_muted, cancellable, callback, user_data);
  ClientCall call = {"SetMuted", g_variant_new ("(sb)", self->context.app, muted)};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_withdraw:
 * @self: a client
 * @tag: (nullable): the notification's tag; `NULL` or empty for none
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Closes the notification with this tag, as when the user has seen its message in the app.
 */
void
push_relay_client_withdraw (PushRelayClient *self, const char *tag, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_withdraw, cancellable, callback, user_data);
  GError *error = NULL;

  if (!tag || !*tag) {
    client_skip_call (task);
    return;
  }
  if (!client_check_text (tag, "tag", &error)) {
    g_task_return_error (task, error);
    return;
  }

  ClientCall call = {"Withdraw", g_variant_new ("(ss)", self->context.app, tag)};
  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_withdraw_all:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Closes all of the app's notifications.
 *
 * Since: 0.3
 */
void
push_relay_client_withdraw_all (PushRelayClient *self, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_withdraw_all, cancellable, callback, user_data);
  ClientCall call = {"Withdraw", g_variant_new ("(ss)", self->context.app, "")};

  client_call (&self->context, &call, task);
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
  client_context_invoke (&self->context, client_remember_visible,
                         match ? g_variant_ref (keys) : NULL, (GDestroyNotify) g_variant_unref);
  client_call (&self->context, &call, task);
}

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

static ClientCall
call_for_property (const char *name)
{
  return (ClientCall){"Get", g_variant_new ("(ss)", RELAY_INTERFACE, name), "(v)",
                      .interface = "org.freedesktop.DBus.Properties"};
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
  ClientCall call = call_for_property ("Version");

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
 * Returns: (transfer full): a version such as `0.3.0`, or `NULL` on failure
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
 * push_relay_client_query_interface_version:
 * @self: a client
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Asks which version of the D-Bus interface the daemon has.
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
  ClientCall call = call_for_property ("InterfaceVersion");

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
  g_autoptr (GVariant) version = NULL;

  if (!reply)
    return 0;
  g_variant_get (reply, "(v)", &version);
  return g_variant_get_uint32 (version);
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
                     .interface = RELAY_DIAGNOSTICS_INTERFACE};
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
 * push_relay_client_trace:
 * @self: a client
 * @all_apps: whether to ask about every app that the caller may act for
 * @after: 0, or the position of the last result
 * @cancellable: (nullable): a way to stop waiting
 * @callback: (scope async) (nullable): called with the result
 * @user_data: data for @callback
 *
 * Asks what became of the latest messages, as `Trace` of `org.pushrelay.Diagnostics1` tells it.
 * Unless @after is 0, it waits until there is something new. After a failure, start from 0 again.
 *
 * Since: 0.3
 */
void
push_relay_client_trace (PushRelayClient *self, gboolean all_apps, guint64 after,
                         GCancellable *cancellable, GAsyncReadyCallback callback,
                         gpointer user_data)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  g_autoptr (GTask) task =
      client_task_new (self, push_relay_client_trace, cancellable, callback, user_data);
  ClientCall call = {"Trace", g_variant_new ("(st)", all_apps ? "" : self->context.app, after),
                     "(a(xssss)t)", after == 0 ? CLIENT_CALL_DEFAULT : CLIENT_CALL_NO_TIMEOUT,
                     RELAY_DIAGNOSTICS_INTERFACE};

  client_call (&self->context, &call, task);
}

/**
 * push_relay_client_trace_finish:
 * @self: a client
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Client.trace].
 *
 * Returns: (transfer full): the fates and the position, as `(a(xssss)t)`, or `NULL` on failure
 *
 * Since: 0.3
 */
GVariant *
push_relay_client_trace_finish (PushRelayClient *self, GAsyncResult *result, GError **error)
{
  return client_call_finish_for (self, push_relay_client_trace, result, error);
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

  call_with_options (self->client, "Subscribe", (const char *const *) self->asked, options, task);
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

  unsubscribe (self->client, (const char *const *) self->asked, task);
}
