/* How a subscription treats its messages. */
#include "push-relay-options.h"

#include "keys.h"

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
};

G_DEFINE_FINAL_TYPE (PushRelayOptions, push_relay_options, G_TYPE_OBJECT)

static void
push_relay_options_class_init (PushRelayOptionsClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  client_keys_class_init (object_class);

  /**
   * PushRelayOptions:notifications:
   *
   * Whether messages are shown as desktop notifications. Appwrite's SDKs call it `background`.
   */
  client_keys_install_flag (object_class, "notifications", "notify", TRUE);

  /**
   * PushRelayOptions:title:
   *
   * The title of a notification whose message has none. An empty one removes it.
   */
  client_keys_install_text (object_class, "title");

  /**
   * PushRelayOptions:retry:
   *
   * Whether to ask for QoS 1, so that the broker replays what was missed while offline.
   */
  client_keys_install_flag (object_class, "retry", "retry", TRUE);

  /**
   * PushRelayOptions:inbox:
   *
   * Whether messages are kept for [signal@Client::message]. Turn it off for notifications only.
   */
  client_keys_install_flag (object_class, "inbox", "inbox", TRUE);

  /**
   * PushRelayOptions:wake:
   *
   * Whether a message starts the app, by D-Bus activation, when it is not receiving.
   */
  client_keys_install_flag (object_class, "wake", "wake", FALSE);

  /**
   * PushRelayOptions:opened:
   *
   * Whether a click on a notification is reported by [signal@Client::opened].
   */
  client_keys_install_flag (object_class, "opened", "opened", FALSE);

  /**
   * PushRelayOptions:wait:
   *
   * Whether the call waits for the broker. Without that it succeeds even offline, and the daemon
   * subscribes when it can.
   */
  client_keys_install_flag (object_class, "wait", "wait", TRUE);

  /**
   * PushRelayOptions:join:
   *
   * Whether the daemon first makes the user a subscriber of the Appwrite topics. It needs
   * [property@Account:provider].
   *
   * Since: 0.2
   */
  client_keys_install_flag (object_class, "join", "join", FALSE);

  /**
   * PushRelayOptions:silent-withdraws:
   *
   * Whether a message with a tag but neither title nor body closes the notification with that tag,
   * as when the user has read it on another device.
   *
   * Since: 0.2
   */
  client_keys_install_flag (object_class, "silent-withdraws", "silent-withdraws", FALSE);

  /**
   * PushRelayOptions:muted:
   *
   * Whether the user has muted the topics. This turns [property@Options:notifications] off and
   * holds it off, whatever the app sets later. To unmute, clear this and set that.
   *
   * Since: 0.2
   */
  client_keys_install_flag (object_class, "muted", "muted", FALSE);
}

static void
push_relay_options_init (PushRelayOptions *self)
{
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

/**
 * push_relay_options_set_join:
 * @self: options
 * @join: the value
 *
 * Sets [property@Options:join].
 *
 * Since: 0.2
 */
void
push_relay_options_set_join (PushRelayOptions *self, gboolean join)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "join", !!join, NULL);
}

/**
 * push_relay_options_set_silent_withdraws:
 * @self: options
 * @silent_withdraws: the value
 *
 * Sets [property@Options:silent-withdraws].
 *
 * Since: 0.2
 */
void
push_relay_options_set_silent_withdraws (PushRelayOptions *self, gboolean silent_withdraws)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "silent-withdraws", !!silent_withdraws, NULL);
}

/**
 * push_relay_options_set_muted:
 * @self: options
 * @muted: the value
 *
 * Sets [property@Options:muted].
 *
 * Since: 0.2
 */
void
push_relay_options_set_muted (PushRelayOptions *self, gboolean muted)
{
  g_return_if_fail (PUSH_RELAY_IS_OPTIONS (self));
  g_object_set (self, "muted", !!muted, NULL);
}

/**
 * push_relay_options_get_title:
 * @self: options
 *
 * Gets [property@Options:title].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_options_get_title (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), NULL);
  return g_value_get_string (client_keys_peek (self, "title"));
}

/**
 * push_relay_options_get_notifications:
 * @self: options
 *
 * Gets [property@Options:notifications].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_notifications (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "notifications"));
}

/**
 * push_relay_options_get_retry:
 * @self: options
 *
 * Gets [property@Options:retry].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_retry (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "retry"));
}

/**
 * push_relay_options_get_inbox:
 * @self: options
 *
 * Gets [property@Options:inbox].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_inbox (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "inbox"));
}

/**
 * push_relay_options_get_wake:
 * @self: options
 *
 * Gets [property@Options:wake].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_wake (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "wake"));
}

/**
 * push_relay_options_get_opened:
 * @self: options
 *
 * Gets [property@Options:opened].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_opened (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "opened"));
}

/**
 * push_relay_options_get_wait:
 * @self: options
 *
 * Gets [property@Options:wait].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_wait (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "wait"));
}

/**
 * push_relay_options_get_join:
 * @self: options
 *
 * Gets [property@Options:join].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_join (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "join"));
}

/**
 * push_relay_options_get_silent_withdraws:
 * @self: options
 *
 * Gets [property@Options:silent-withdraws].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_silent_withdraws (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "silent-withdraws"));
}

/**
 * push_relay_options_get_muted:
 * @self: options
 *
 * Gets [property@Options:muted].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_options_get_muted (PushRelayOptions *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_OPTIONS (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "muted"));
}
