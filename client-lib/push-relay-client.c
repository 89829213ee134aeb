/* The client as an object: its life and properties. Its calls are in *-calls.c. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "client.h"
#include "exit-flush.h"
#include "getter-properties.h"
#include "push-relay-client.h"
#include "push-relay-enum-types.h"
#include "push-relay-error.h"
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

static void
start (gpointer client, gpointer data)
{
  client_watch_start (PUSH_RELAY_CLIENT (client)->watch);
}

static void
stop (gpointer client, gpointer data)
{
  PushRelayClient *self = client;

  client_watch_stop (self->watch);
  client_receiver_stop (self->receiver);
  client_pending_acks_stop (self->acks);
  /* Last, since a call that is cancelled beforehand is never sent. */
  client_context_stop (&self->context);
}

static void
send_focus (gpointer client, gpointer focused)
{
  client_watch_set_focused (PUSH_RELAY_CLIENT (client)->watch, GPOINTER_TO_INT (focused));
}

static void
refresh (gpointer client, gpointer data)
{
  client_watch_refresh (PUSH_RELAY_CLIENT (client)->watch, TRUE);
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
        _ ("The app id must look like org.example.App or org.example.App/profile."));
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

  client_watch_free (self->watch);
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
push_relay_client_class_init (PushRelayClientClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  object_class->dispose = dispose;
  object_class->finalize = finalize;
  object_class->get_property = get_property;
  object_class->set_property = set_property;
  install_properties (object_class);
  client_install_signals (G_TYPE_FROM_CLASS (class));
}

static void
push_relay_client_init (PushRelayClient *self)
{
  client_context_init (&self->context, self);
  self->acks = client_pending_acks_new (&self->context);
  self->receiver = client_receiver_new (&self->context, self->acks);
  self->watch = client_watch_new (&self->context, self->receiver, self->acks);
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
  return client_watch_get_state (self->watch);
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
  return client_watch_get_reason (self->watch);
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
  client_context_invoke (&self->context, send_focus, GINT_TO_POINTER (self->focused), NULL);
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
  return client_watch_get_status (self->watch);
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
  return client_watch_ensure_topics (self->watch);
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
