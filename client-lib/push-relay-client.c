/* The client as an object, which keeps itself and the daemon up to date with each other, across the
 * daemon's restarts. Its calls are in push-relay-calls.c. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "client.h"
#include "keys.h"
#include "status-private.h"
#include "util/app-name.h"

/**
 * PushRelayClient:
 *
 * One app's link to the Push Relay daemon.
 *
 * Connect to [signal@Client::message], call [method@Client.start_receiving], and keep the client
 * for as long as you want messages. Signing in and subscribing may come before or after that, or
 * from another process: the daemon remembers both.
 *
 * The client carries on by itself when the daemon restarts.
 *
 * It belongs to the main context that was the thread's default when it was made: its signals are
 * emitted there, and its properties must be read there. It may be made, called and dropped on any
 * thread.
 *
 * Calls fail with a [error@Error], or with `G_IO_ERROR_CANCELLED`. Cancelling ends the wait for the
 * answer; the daemon may still do what it was asked.
 */

static void initable_init (GInitableIface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (PushRelayClient, push_relay_client, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_INITABLE, initable_init))

typedef enum {
  PROP_APP = 1,
  PROP_CONNECTION,
  PROP_FOCUSED,
} Property;

#define CONSTRUCTED (G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS)

/* How long before a JWT's end the daemon asks for the next. */
#define EXPIRY_WARNING_SECONDS 60

static void refresh_soon (PushRelayClient *self, gboolean may_start);

static void
set_state (PushRelayClient *self, PushRelayState state, const char *reason)
{
  GObject *client = G_OBJECT (self);

  g_object_freeze_notify (client);
  if (g_strcmp0 (self->reason, reason) != 0) {
    g_free (self->reason);
    self->reason = g_strdup (reason);
    g_object_notify (client, "reason");
  }
  if (self->state != state) {
    self->state = state;
    g_object_notify (client, "state");
  }
  g_object_thaw_notify (client);
}

char *
client_name_user (const char *project, const char *user_id)
{
  return g_strconcat (project ?: "", "/", user_id, NULL);
}

static void
await_user (PushRelayClient *self, const char *user)
{
  if (user)
    client_receiver_pause (self->receiver);
  if (self->awaited_user)
    client_receiver_resume (self->receiver);
  g_free (self->awaited_user);
  self->awaited_user = g_strdup (user);
}

static void
set_status (PushRelayClient *self, PushRelayStatus *status)
{
  GVariant *keys = push_relay_status_get_variant (status);
  gboolean changed =
      !self->status || !g_variant_equal (push_relay_status_get_variant (self->status), keys);
  g_autofree char *user = client_name_user (push_relay_status_get_project (status),
                                            push_relay_status_get_user_id (status));

  if (push_relay_status_get_state (status) == PUSH_RELAY_STATE_SIGNED_OUT ||
      g_strcmp0 (user, self->awaited_user) == 0)
    await_user (self, NULL);
  /* Another process may have changed the user, and nothing else. */
  if (self->status && g_strcmp0 (push_relay_status_get_user_id (self->status),
                                 push_relay_status_get_user_id (status)) != 0)
    client_receiver_rewind (self->receiver);
  if (changed)
    g_set_object (&self->status, status);
  if (changed && self->topics)
    client_topics_update (self->topics, keys);
  set_state (self, push_relay_status_get_state (status), push_relay_status_get_reason (status));
  if (changed) {
    g_object_notify (G_OBJECT (self), "status");
    g_signal_emit_by_name (self, "status-changed");
  }
}

/* An app that was started for its credential was not there to hear the signal. */
static void
catch_up_on_expiry (PushRelayClient *self, PushRelayStatus *status)
{
  gint64 expires = push_relay_status_get_expires (status);
  gint64 now = g_get_real_time () / G_USEC_PER_SEC;

  if (self->expiry_known)
    return;
  self->expiry_known = TRUE;
  if (expires != 0 && (expires - now <= EXPIRY_WARNING_SECONDS ||
                       push_relay_status_get_state (status) == PUSH_RELAY_STATE_NEEDS_CREDENTIAL)) {
    self->expiry_told = expires;
    g_signal_emit_by_name (self, "credential-expiring", expires);
  }
}

static void
on_status (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  PushRelayClient *self = user_data;
  G_GNUC_UNUSED g_autoptr (PushRelayClient) keep_alive = g_object_ref (self);

  self->status_asked = FALSE;
  if (self->status_wanted)
    refresh_soon (self, FALSE);
  if (!reply) {
    set_state (self, PUSH_RELAY_STATE_UNAVAILABLE, error->message);
    return;
  }

  g_autoptr (PushRelayStatus) status = client_status_new (self->context.app, reply);
  set_status (self, status);
  catch_up_on_expiry (self, status);
}

static gboolean
ask_for_status (gpointer user_data)
{
  PushRelayClient *self = user_data;
  ClientCall call = {"GetStatus", g_variant_new ("(s)", self->context.app), "(a{sv})",
                     self->may_start ? CLIENT_CALL_DEFAULT : CLIENT_CALL_NO_START};

  client_clear_source (&self->idle);
  self->status_wanted = self->may_start = FALSE;
  self->status_asked = TRUE;
  client_call_in_background (&self->context, &call, on_status, self);
  return G_SOURCE_REMOVE;
}

/* From the main loop, so that a client that is only used with _sync calls leaves no call behind.
 * This is also the call after which a daemon addresses its signals to the client. */
static void
refresh_soon (PushRelayClient *self, gboolean may_start)
{
  self->status_wanted = TRUE;
  self->may_start |= may_start;
  if (!self->started || self->status_asked || self->idle)
    return;

  GSource *idle = g_idle_source_new ();
  g_source_set_priority (idle, G_PRIORITY_DEFAULT);
  self->idle = client_attach_source (&self->context, idle, ask_for_status, self);
}

/* A failure needs no answer: both are sent again when the daemon or the sign-in is back. */
static void
send_focus (PushRelayClient *self, gboolean focused)
{
  ClientCall call = {"SetFocused", g_variant_new ("(sb)", self->context.app, focused), NULL,
                     CLIENT_CALL_NO_START};

  client_call_in_background (&self->context, &call, NULL, NULL);
}

static void
send_visible (PushRelayClient *self, GVariant *match)
{
  ClientCall call = {"SetVisible", g_variant_new ("(s@a{sv})", self->context.app, match), NULL,
                     CLIENT_CALL_NO_START};

  client_call_in_background (&self->context, &call, NULL, NULL);
}

static void
start_over (PushRelayClient *self)
{
  if (self->focus_wanted)
    send_focus (self, TRUE);
  if (self->visible)
    send_visible (self, self->visible);
  refresh_soon (self, FALSE);
  client_receiver_rewind (self->receiver);
}

static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *name, GVariant *arguments, gpointer user_data)
{
  PushRelayClient *self = user_data;

  if (g_str_equal (name, "StateChanged")) {
    start_over (self);
  } else if (g_str_equal (name, "SubscriptionsChanged")) {
    /* A move to an account that was connected already gives no other signal. */
    client_receiver_rewind (self->receiver);
    refresh_soon (self, FALSE);
    g_signal_emit_by_name (self, "subscriptions-changed");
  } else if (g_str_equal (name, "StatusChanged") ||
             (g_str_equal (name, "MessagesAvailable") &&
              !client_receiver_look_again (self->receiver))) {
    refresh_soon (self, FALSE);
  } else if (g_str_equal (name, "CredentialExpiring") &&
             g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(sx)"))) {
    gint64 expires;

    g_variant_get (arguments, "(&sx)", NULL, &expires);
    self->expiry_known = TRUE;
    if (expires != self->expiry_told)
      g_signal_emit_by_name (self, "credential-expiring", expires);
  }
}

static void
on_name_owner_changed (GDBusConnection *bus, const char *sender, const char *path,
                       const char *interface, const char *name, GVariant *arguments,
                       gpointer user_data)
{
  PushRelayClient *self = user_data;
  const char *owner;

  g_variant_get (arguments, "(&s&s&s)", NULL, NULL, &owner);
  if (*owner) {
    client_pending_acks_resume (self->acks);
    start_over (self);
    return;
  }

  /* With nothing subscribed the daemon exits on purpose, and any call brings it back. One that
   * could not start has given a better reason. */
  if (self->state != PUSH_RELAY_STATE_SIGNED_OUT && self->state != PUSH_RELAY_STATE_IDLE &&
      self->state != PUSH_RELAY_STATE_UNAVAILABLE)
    set_state (self, PUSH_RELAY_STATE_UNAVAILABLE, _ ("The Push Relay daemon has stopped."));
}

static void
start (gpointer client, gpointer data)
{
  PushRelayClient *self = client;

  self->started = TRUE;
  client_context_watch (&self->context, on_signal, on_name_owner_changed, self);
  refresh_soon (self, TRUE);
  if (self->focus_wanted)
    send_focus (self, TRUE);
}

/* Takes back the focus and what is visible, since the process may stay on the bus. */
static void
stop (gpointer client, gpointer data)
{
  PushRelayClient *self = client;

  client_clear_source (&self->idle);
  if (self->started && self->focus_wanted)
    send_focus (self, FALSE);
  if (self->started && self->visible)
    send_visible (self, g_variant_new ("a{sv}", NULL));
  self->started = FALSE;
  client_receiver_stop (self->receiver);
  client_pending_acks_stop (self->acks);
  /* Last, since a call that is cancelled beforehand is never sent. */
  client_context_stop (&self->context);
}

static void
apply_focus (gpointer client, gpointer focused)
{
  PushRelayClient *self = client;

  self->focus_wanted = GPOINTER_TO_INT (focused);
  if (self->started)
    send_focus (self, self->focus_wanted);
}

static void
refresh (gpointer client, gpointer data)
{
  refresh_soon (client, TRUE);
}

void
client_remember_visible (gpointer client, gpointer match)
{
  PushRelayClient *self = client;

  g_clear_pointer (&self->visible, g_variant_unref);
  self->visible = match ? g_variant_ref (match) : NULL;
}

void
client_end_account_change (gpointer client, gpointer user)
{
  PushRelayClient *self = client;

  self->expiry_known = TRUE;
  self->expiry_told = 0;
  await_user (self, user);
  client_receiver_resume (self->receiver);
  if (user)
    refresh_soon (self, FALSE);
}

static gboolean
initialise (GInitable *initable, GCancellable *cancellable, GError **error)
{
  PushRelayClient *self = PUSH_RELAY_CLIENT (initable);

  if (self->initialised)
    return TRUE;

  if (!self->context.app || !relay_app_name_is_valid (self->context.app)) {
    g_set_error_literal (
        error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
        _ ("The app id must be the name of a desktop file without .desktop, such as "
           "org.example.App, and may end in /profile."));
    return FALSE;
  }
  if (!client_context_connect (&self->context, cancellable, error))
    return FALSE;

  self->initialised = TRUE;
  client_flush_at_exit (self->context.bus);
  client_context_invoke (&self->context, start, NULL, NULL);
  return TRUE;
}

static void
initable_init (GInitableIface *iface)
{
  iface->init = initialise;
}

/* If another thread runs the main context, the client lives on until it is stopped there. */
static void
dispose (GObject *object)
{
  PushRelayClient *self = PUSH_RELAY_CLIENT (object);

  if (!g_cancellable_is_cancelled (self->context.cancellable))
    client_context_invoke (&self->context, stop, NULL, NULL);
  G_OBJECT_CLASS (push_relay_client_parent_class)->dispose (object);
}

static void
finalize (GObject *object)
{
  PushRelayClient *self = PUSH_RELAY_CLIENT (object);

  g_free (self->reason);
  g_free (self->awaited_user);
  g_clear_object (&self->status);
  g_clear_object (&self->topics);
  g_clear_pointer (&self->visible, g_variant_unref);
  client_receiver_free (self->receiver);
  client_pending_acks_free (self->acks);
  client_context_clear (&self->context);
  G_OBJECT_CLASS (push_relay_client_parent_class)->finalize (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  PushRelayClient *self = PUSH_RELAY_CLIENT (object);

  switch ((Property) id) {
  case PROP_APP:
    g_value_set_string (value, self->context.app);
    break;
  case PROP_CONNECTION:
    g_value_set_object (value, self->context.bus);
    break;
  case PROP_FOCUSED:
    g_value_set_boolean (value, self->focused);
    break;
  default:
    client_get_property_by_getter (object, id, value, spec);
  }
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  PushRelayClient *self = PUSH_RELAY_CLIENT (object);

  switch ((Property) id) {
  case PROP_APP:
    self->context.app = g_value_dup_string (value);
    break;
  case PROP_CONNECTION:
    self->context.bus = g_value_dup_object (value);
    break;
  case PROP_FOCUSED:
    push_relay_client_set_focused (self, g_value_get_boolean (value));
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
}

static void
install_properties (GObjectClass *object_class)
{
  /**
   * PushRelayClient:app:
   *
   * The name of the app's desktop file without `.desktop`, with `/profile` after it in a program
   * that has several accounts.
   */
  g_object_class_install_property (object_class, PROP_APP,
                                   g_param_spec_string ("app", NULL, NULL, NULL, CONSTRUCTED));

  /**
   * PushRelayClient:connection:
   *
   * The bus on which the daemon is; the session bus unless another is given.
   */
  g_object_class_install_property (
      object_class, PROP_CONNECTION,
      g_param_spec_object ("connection", NULL, NULL, G_TYPE_DBUS_CONNECTION, CONSTRUCTED));

  /**
   * PushRelayClient:state:
   *
   * Whether the app is getting its messages. It follows the daemon while the main loop runs.
   */
  client_install_getter (object_class, "state", PUSH_RELAY_TYPE_STATE,
                         G_CALLBACK (push_relay_client_get_state));

  /**
   * PushRelayClient:reason:
   *
   * Why the app came into its [property@Client:state], for a person to read.
   */
  client_install_getter (object_class, "reason", G_TYPE_STRING,
                         G_CALLBACK (push_relay_client_get_reason));

  /**
   * PushRelayClient:focused:
   *
   * Whether the app is showing messages itself, so that they need no notification. It suits a
   * binding to a window's `is-active`, and holds until the client goes. To silence only what is on
   * screen, use [method@Client.set_visible].
   */
  g_object_class_install_property (
      object_class, PROP_FOCUSED,
      g_param_spec_boolean ("focused", NULL, NULL, FALSE,
                            G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS));

  /**
   * PushRelayClient:status:
   *
   * The app's status as last heard of, or `NULL` until the daemon has answered. It follows the
   * daemon while the main loop runs. No signal announces each message, so call
   * [method@Client.refresh] before showing [property@Status:pending] or
   * [property@Status:last-received].
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "status", PUSH_RELAY_TYPE_STATUS,
                         G_CALLBACK (push_relay_client_get_status));

  /**
   * PushRelayClient:subscriptions:
   *
   * A [class@Topic] for each of the app's subscriptions, sorted by name. The list and its items
   * follow the daemon while the main loop runs.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "subscriptions", G_TYPE_LIST_MODEL,
                         G_CALLBACK (push_relay_client_get_subscriptions));
}

static void
install_signals (GType type)
{
  /**
   * PushRelayClient::message:
   * @self: the client
   * @message: the message
   *
   * A message has come, now or while the app was closed. The detail is its topic, so
   * `message::news` gets those of `news` only.
   *
   * The message is acknowledged once all handlers have returned, unless one of them calls
   * [method@Message.hold] or [method@Client.decline], as the Python binding does for a handler that
   * raises. A message that no handler is connected for stays in the inbox.
   */
  g_signal_new ("message", type, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, PUSH_RELAY_TYPE_MESSAGE);

  /**
   * PushRelayClient::opened:
   * @self: the client
   * @message: the message of the notification
   *
   * The user has clicked a notification of a subscription with [property@Options:opened]. This
   * includes the click that started the app. Detail and acknowledgement are as for
   * [signal@Client::message].
   */
  g_signal_new ("opened", type, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, PUSH_RELAY_TYPE_MESSAGE);

  /**
   * PushRelayClient::pressed:
   * @self: the client
   * @message: the message of the notification
   *
   * The user has pressed one of the buttons of [method@Client.set_actions], now or while the app
   * was closed. [method@Message.get_button] tells which, and [method@Message.get_reply] what was
   * typed. Detail and acknowledgement are as for [signal@Client::message]. Of several processes
   * with a handler, one gets the press, and keeps it until it stops receiving. If they share the
   * topics out, each calls [method@Client.select_presses].
   *
   * Since: 0.2
   */
  g_signal_new ("pressed", type, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, PUSH_RELAY_TYPE_MESSAGE);

  /**
   * PushRelayClient::drained:
   * @self: the client
   *
   * All that waited in the inbox has been offered to the handlers. It comes once for each
   * [method@Client.start_receiving], also if the app is not signed in.
   *
   * Since: 0.2
   */
  g_signal_new ("drained", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  /**
   * PushRelayClient::status-changed:
   * @self: the client
   *
   * [property@Client:status] is known for the first time, or has changed.
   *
   * Since: 0.2
   */
  g_signal_new ("status-changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  /**
   * PushRelayClient::credential-expiring:
   * @self: the client
   * @expires: when the JWT expires, in seconds since 1970
   *
   * It is time to sign in with a new JWT. A new client also emits this if that time came before it
   * was made, as it has for an app started by [property@Account:wake-for-credential].
   */
  g_signal_new ("credential-expiring", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_INT64);

  /**
   * PushRelayClient::subscriptions-changed:
   * @self: the client
   *
   * A subscription was added, removed, granted or denied. [method@Client.query_status] tells more.
   */
  g_signal_new ("subscriptions-changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);

  /**
   * PushRelayClient::failed:
   * @self: the client
   * @error: what went wrong
   *
   * Receiving or acknowledging has failed, for instance as the daemon is not installed. The client
   * keeps trying, ever less often, and does not repeat the signal while the cause stays the same.
   * A failure between the daemon and the broker shows in [property@Client:state] instead.
   */
  g_signal_new ("failed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_ERROR);
}

static void
push_relay_client_class_init (PushRelayClientClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  object_class->dispose = dispose;
  object_class->finalize = finalize;
  object_class->get_property = get_property;
  object_class->set_property = set_property;
  install_properties (object_class);
  install_signals (G_TYPE_FROM_CLASS (class));
}

static void
push_relay_client_init (PushRelayClient *self)
{
  client_context_init (&self->context, self);
  self->acks = client_pending_acks_new (&self->context);
  self->receiver = client_receiver_new (&self->context, self->acks);
}

/**
 * push_relay_client_new:
 * @app: see [property@Client:app]
 * @error: return location for an error
 *
 * Makes a client. It waits for the session bus if the process is not on it yet, but never for the
 * daemon, and so succeeds where the daemon is not installed.
 *
 * Returns: (transfer full): the client, or `NULL` for a bad id or without a session bus
 */
PushRelayClient *
push_relay_client_new (const char *app, GError **error)
{
  return g_initable_new (PUSH_RELAY_TYPE_CLIENT, NULL, error, "app", app, NULL);
}

/**
 * push_relay_client_get_app:
 * @self: a client
 *
 * Gets [property@Client:app].
 *
 * Returns: the app's id
 */
const char *
push_relay_client_get_app (PushRelayClient *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);
  return self->context.app;
}

/**
 * push_relay_client_get_state:
 * @self: a client
 *
 * Gets [property@Client:state]. Without a main loop, use [method@Client.query_status_sync].
 *
 * Returns: the state last heard of
 */
PushRelayState
push_relay_client_get_state (PushRelayClient *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), PUSH_RELAY_STATE_UNKNOWN);
  return self->state;
}

/**
 * push_relay_client_get_reason:
 * @self: a client
 *
 * Gets [property@Client:reason].
 *
 * Returns: (nullable): the reason, if the state has one
 */
const char *
push_relay_client_get_reason (PushRelayClient *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);
  return self->reason;
}

/**
 * push_relay_client_get_focused:
 * @self: a client
 *
 * Gets [property@Client:focused].
 *
 * Returns: whether the app is showing messages itself
 */
gboolean
push_relay_client_get_focused (PushRelayClient *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), FALSE);
  return self->focused;
}

/**
 * push_relay_client_set_focused:
 * @self: a client
 * @focused: whether the app is showing messages itself
 *
 * Sets [property@Client:focused].
 */
void
push_relay_client_set_focused (PushRelayClient *self, gboolean focused)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));

  if (self->focused == !!focused)
    return;
  self->focused = !!focused;
  client_context_invoke (&self->context, apply_focus, GINT_TO_POINTER (self->focused), NULL);
  g_object_notify (G_OBJECT (self), "focused");
}

/**
 * push_relay_client_get_status:
 * @self: a client
 *
 * Gets [property@Client:status]. Without a main loop, use [method@Client.query_status_sync].
 *
 * Returns: (transfer none) (nullable): the status, once it is known
 *
 * Since: 0.2
 */
PushRelayStatus *
push_relay_client_get_status (PushRelayClient *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);
  return self->status;
}

/**
 * push_relay_client_get_subscriptions:
 * @self: a client
 *
 * Gets [property@Client:subscriptions].
 *
 * Returns: (transfer none): a list of [class@Topic]
 *
 * Since: 0.2
 */
GListModel *
push_relay_client_get_subscriptions (PushRelayClient *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_CLIENT (self), NULL);

  if (!self->topics) {
    self->topics = g_list_store_new (PUSH_RELAY_TYPE_TOPIC);
    if (self->status)
      client_topics_update (self->topics, push_relay_status_get_variant (self->status));
  }
  return G_LIST_MODEL (self->topics);
}

/**
 * push_relay_client_refresh:
 * @self: a client
 *
 * Asks the daemon for [property@Client:status] again, without waiting.
 *
 * Since: 0.2
 */
void
push_relay_client_refresh (PushRelayClient *self)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  client_context_invoke (&self->context, refresh, NULL, NULL);
}

/**
 * push_relay_get_version:
 *
 * Gets the version of the library that is loaded. The daemon may have another: see
 * [method@Client.query_daemon_version].
 *
 * Returns: a version such as `0.2.0`
 *
 * Since: 0.2
 */
const char *
push_relay_get_version (void)
{
  return PACKAGE_VERSION;
}
