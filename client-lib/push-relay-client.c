/* The client as an object: its life, properties and signals. Its calls are in *-calls.c. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "client.h"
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
 * The client carries on by itself when the daemon restarts. Use it from one thread. Its signals are
 * emitted in the main context that was the thread's default when it was made.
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
  PROP_STATE,
  PROP_REASON,
  PROP_FOCUSED,
} Property;

#define CONSTRUCTED (G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS)
#define READ_ONLY (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

static gboolean
initialise (GInitable *initable, GCancellable *cancellable, GError **error)
{
  PushRelayClient *self = PUSH_RELAY_CLIENT (initable);
  g_autoptr (GError) bus_error = NULL;

  if (self->receiver)
    return TRUE;

  if (!self->context.app || !relay_app_name_is_valid (self->context.app)) {
    g_set_error_literal (
        error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
        _ ("The app id must look like org.example.App or org.example.App/profile."));
    return FALSE;
  }

  if (!self->context.bus)
    self->context.bus = g_bus_get_sync (G_BUS_TYPE_SESSION, cancellable, &bus_error);
  if (!self->context.bus) {
    if (!g_cancellable_set_error_if_cancelled (cancellable, error))
      g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                   _ ("Push Relay needs a D-Bus session bus, and none was found: %s"),
                   bus_error->message);
    return FALSE;
  }

  self->acks = client_pending_acks_new (&self->context);
  self->receiver = client_receiver_new (&self->context, self->acks);
  client_watch_start (self);
  return TRUE;
}

static void
initable_init (GInitableIface *iface)
{
  iface->init = initialise;
}

static void
finalize (GObject *object)
{
  PushRelayClient *self = PUSH_RELAY_CLIENT (object);

  if (self->receiver) {
    client_watch_stop (self);
    client_receiver_free (self->receiver);
    client_pending_acks_free (self->acks);
  }
  /* Last, since a call that is cancelled beforehand is never sent. */
  g_cancellable_cancel (self->context.cancellable);

  g_object_unref (self->context.cancellable);
  g_main_context_unref (self->context.main_context);
  g_clear_object (&self->context.bus);
  g_free (self->context.app);
  g_free (self->reason);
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
  case PROP_STATE:
    g_value_set_enum (value, self->state);
    break;
  case PROP_REASON:
    g_value_set_string (value, self->reason);
    break;
  case PROP_FOCUSED:
    g_value_set_boolean (value, self->focused);
    break;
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
   * The application id, with `/profile` after it in a program that has several accounts.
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
  g_object_class_install_property (object_class, PROP_STATE,
                                   g_param_spec_enum ("state", NULL, NULL, PUSH_RELAY_TYPE_STATE,
                                                      PUSH_RELAY_STATE_UNKNOWN, READ_ONLY));

  /**
   * PushRelayClient:reason:
   *
   * Why the app came into its [property@Client:state], for a person to read.
   */
  g_object_class_install_property (object_class, PROP_REASON,
                                   g_param_spec_string ("reason", NULL, NULL, NULL, READ_ONLY));

  /**
   * PushRelayClient:focused:
   *
   * Whether the app is showing messages itself, so that they need no notification. It suits a
   * binding to a window's `is-active`, and holds until the client goes.
   */
  g_object_class_install_property (
      object_class, PROP_FOCUSED,
      g_param_spec_boolean ("focused", NULL, NULL, FALSE,
                            G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS));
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
   * [method@Message.hold]. A message that no handler is connected for stays in the inbox.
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

  object_class->finalize = finalize;
  object_class->get_property = get_property;
  object_class->set_property = set_property;
  install_properties (object_class);
  install_signals (G_TYPE_FROM_CLASS (class));

  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  /* GDBus must know the error names before the first reply comes. */
  push_relay_error_quark ();
}

static void
push_relay_client_init (PushRelayClient *self)
{
  self->context.client = G_OBJECT (self);
  self->context.main_context = g_main_context_ref_thread_default ();
  self->context.cancellable = g_cancellable_new ();
}

/**
 * push_relay_client_new:
 * @app: the application id, with `/profile` after it in a program that has several accounts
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
  if (self->receiver)
    client_send_focus (self);
  g_object_notify (G_OBJECT (self), "focused");
}

/**
 * push_relay_client_start_receiving:
 * @self: a client
 *
 * Starts to emit [signal@Client::message] and [signal@Client::opened] from the main loop, beginning
 * with the oldest message in the inbox. The app need not be signed in yet.
 *
 * Call it again after connecting further handlers, to get the messages that had none.
 */
void
push_relay_client_start_receiving (PushRelayClient *self)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  client_receiver_start (self->receiver);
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
  client_receiver_stop (self->receiver);
}

/**
 * push_relay_client_acknowledge:
 * @self: a client
 * @message: a message that this client emitted, and a handler held
 *
 * Has the daemon delete the message. The client keeps at it until that is done;
 * [method@Client.flush] tells when.
 */
void
push_relay_client_acknowledge (PushRelayClient *self, PushRelayMessage *message)
{
  g_return_if_fail (PUSH_RELAY_IS_CLIENT (self));
  g_return_if_fail (PUSH_RELAY_IS_MESSAGE (message));
  client_receiver_acknowledge (self->receiver, message);
}
