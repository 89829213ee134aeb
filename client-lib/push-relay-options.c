/* How a subscription treats its messages. */
#include "keys.h"
#include "private.h"

/**
 * PushRelayOptions:
 *
 * How a subscription treats its messages.
 *
 * Only the properties that were set count. For the others, a new subscription has the default and
 * an existing one keeps its value.
 */
struct _PushRelayOptions {
  GObject parent_instance;

  ClientKeys *keys; /* (owned) */
};

G_DEFINE_FINAL_TYPE (PushRelayOptions, push_relay_options, G_TYPE_OBJECT)

static void
finalize (GObject *object)
{
  client_keys_free (PUSH_RELAY_OPTIONS (object)->keys);
  G_OBJECT_CLASS (push_relay_options_parent_class)->finalize (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  client_keys_get (PUSH_RELAY_OPTIONS (object)->keys, spec, value);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  client_keys_set (PUSH_RELAY_OPTIONS (object)->keys, spec, value);
}

static void
push_relay_options_class_init (PushRelayOptionsClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);
  guint id = 0;

  object_class->finalize = finalize;
  object_class->get_property = get_property;
  object_class->set_property = set_property;

  /**
   * PushRelayOptions:notifications:
   *
   * Whether messages are shown as desktop notifications. Appwrite's SDKs call it `background`.
   */
  g_object_class_install_property (object_class, ++id,
                                   client_keys_flag ("notifications", "notify", TRUE));

  /**
   * PushRelayOptions:title:
   *
   * The title of a notification whose message has none. An empty one removes it.
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("title"));

  /**
   * PushRelayOptions:retry:
   *
   * Whether to ask for QoS 1, so that the broker replays what was missed while offline.
   */
  g_object_class_install_property (object_class, ++id, client_keys_flag ("retry", "retry", TRUE));

  /**
   * PushRelayOptions:inbox:
   *
   * Whether messages are kept for [signal@Client::message]. Turn it off for notifications only.
   */
  g_object_class_install_property (object_class, ++id, client_keys_flag ("inbox", "inbox", TRUE));

  /**
   * PushRelayOptions:wake:
   *
   * Whether a message starts the app, by D-Bus activation, when it is not receiving.
   */
  g_object_class_install_property (object_class, ++id, client_keys_flag ("wake", "wake", FALSE));

  /**
   * PushRelayOptions:opened:
   *
   * Whether a click on a notification is reported by [signal@Client::opened].
   */
  g_object_class_install_property (object_class, ++id,
                                   client_keys_flag ("opened", "opened", FALSE));

  /**
   * PushRelayOptions:wait:
   *
   * Whether the call waits for the broker. Without that it succeeds even offline, and the daemon
   * subscribes when it can.
   */
  g_object_class_install_property (object_class, ++id, client_keys_flag ("wait", "wait", TRUE));
}

static void
push_relay_options_init (PushRelayOptions *self)
{
  self->keys = client_keys_new ();
}

GVariant *
client_options_to_variant (PushRelayOptions *self, GError **error)
{
  return self ? client_keys_to_variant (self->keys, error) : g_variant_new ("a{sv}", NULL);
}

/**
 * push_relay_options_new:
 *
 * Makes options of which none is set.
 *
 * Returns: (transfer full): the options
 */
PushRelayOptions *
push_relay_options_new (void)
{
  return g_object_new (PUSH_RELAY_TYPE_OPTIONS, NULL);
}

/**
 * push_relay_options_set_notifications:
 * @self: options
 * @notifications: the value
 *
 * Sets [property@Options:notifications].
 */
void
push_relay_options_set_notifications (PushRelayOptions *self, gboolean notifications)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "notifications", !!notifications, NULL);
}

/**
 * push_relay_options_set_title:
 * @self: options
 * @title: (nullable): the value
 *
 * Sets [property@Options:title].
 */
void
push_relay_options_set_title (PushRelayOptions *self, const char *title)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "title", title, NULL);
}

/**
 * push_relay_options_set_retry:
 * @self: options
 * @retry: the value
 *
 * Sets [property@Options:retry].
 */
void
push_relay_options_set_retry (PushRelayOptions *self, gboolean retry)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "retry", !!retry, NULL);
}

/**
 * push_relay_options_set_inbox:
 * @self: options
 * @inbox: the value
 *
 * Sets [property@Options:inbox].
 */
void
push_relay_options_set_inbox (PushRelayOptions *self, gboolean inbox)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "inbox", !!inbox, NULL);
}

/**
 * push_relay_options_set_wake:
 * @self: options
 * @wake: the value
 *
 * Sets [property@Options:wake].
 */
void
push_relay_options_set_wake (PushRelayOptions *self, gboolean wake)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "wake", !!wake, NULL);
}

/**
 * push_relay_options_set_opened:
 * @self: options
 * @opened: the value
 *
 * Sets [property@Options:opened].
 */
void
push_relay_options_set_opened (PushRelayOptions *self, gboolean opened)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "opened", !!opened, NULL);
}

/**
 * push_relay_options_set_wait:
 * @self: options
 * @wait: the value
 *
 * Sets [property@Options:wait].
 */
void
push_relay_options_set_wait (PushRelayOptions *self, gboolean wait)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "wait", !!wait, NULL);
}
