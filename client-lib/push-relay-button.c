/* A button on an app's notifications. */
#include "push-relay-button.h"

#include "keys.h"

/**
 * PushRelayButton:
 *
 * A button on the app's notifications, for [method@Client.set_actions]. A press is reported by
 * [signal@Client::pressed].
 *
 * Since: 0.2
 */
struct _PushRelayButton {
  GObject parent_instance;
};

G_DEFINE_FINAL_TYPE (PushRelayButton, push_relay_button, G_TYPE_OBJECT)

static void
push_relay_button_class_init (PushRelayButtonClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  client_keys_class_init (object_class);

  /**
   * PushRelayButton:id:
   *
   * What [method@Message.get_button] gives for a press. Not empty, and at most 64 characters.
   *
   * Since: 0.2
   */
  client_keys_install_text (object_class, "id");

  /**
   * PushRelayButton:label:
   *
   * The text on the button, in the user's language. Not empty, and at most 64 characters.
   *
   * Since: 0.2
   */
  client_keys_install_text (object_class, "label");

  /**
   * PushRelayButton:present:
   *
   * Whether a press also brings up the app, as a click on the notification does.
   *
   * Since: 0.2
   */
  client_keys_install_flag (object_class, "present", "present", FALSE);

  /**
   * PushRelayButton:reply:
   *
   * Whether the button asks for a line of text, which [method@Message.get_reply] gives. On a
   * desktop without replies in notifications, it brings up the app instead and there is no text. A
   * category can have one such button.
   *
   * Since: 0.2
   */
  client_keys_install_flag (object_class, "reply", "reply", FALSE);

  /**
   * PushRelayButton:placeholder:
   *
   * What the empty field for a reply shows.
   *
   * Since: 0.2
   */
  client_keys_install_text (object_class, "placeholder");
}

static void
push_relay_button_init (PushRelayButton *self)
{
}

/**
 * push_relay_button_new:
 * @id: the id
 * @label: the text on it
 *
 * Makes a button.
 *
 * Returns: (transfer full): the button
 *
 * Since: 0.2
 */
PushRelayButton *
push_relay_button_new (const char *id, const char *label)
{
  return g_object_new (PUSH_RELAY_TYPE_BUTTON, "id", id, "label", label, NULL);
}

/**
 * push_relay_button_get_id:
 * @self: a button
 *
 * Gets [property@Button:id].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_button_get_id (PushRelayButton *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_BUTTON (self), NULL);
  return g_value_get_string (client_keys_peek (self, "id"));
}

/**
 * push_relay_button_set_id:
 * @self: a button
 * @id: (nullable): the value
 *
 * Sets [property@Button:id].
 *
 * Since: 0.2
 */
void
push_relay_button_set_id (PushRelayButton *self, const char *id)
{
  g_return_if_fail (PUSH_RELAY_IS_BUTTON (self));
  g_object_set (self, "id", id, NULL);
}

/**
 * push_relay_button_get_label:
 * @self: a button
 *
 * Gets [property@Button:label].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_button_get_label (PushRelayButton *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_BUTTON (self), NULL);
  return g_value_get_string (client_keys_peek (self, "label"));
}

/**
 * push_relay_button_set_label:
 * @self: a button
 * @label: (nullable): the value
 *
 * Sets [property@Button:label].
 *
 * Since: 0.2
 */
void
push_relay_button_set_label (PushRelayButton *self, const char *label)
{
  g_return_if_fail (PUSH_RELAY_IS_BUTTON (self));
  g_object_set (self, "label", label, NULL);
}

/**
 * push_relay_button_get_present:
 * @self: a button
 *
 * Gets [property@Button:present].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_button_get_present (PushRelayButton *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_BUTTON (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "present"));
}

/**
 * push_relay_button_set_present:
 * @self: a button
 * @present: the value
 *
 * Sets [property@Button:present].
 *
 * Since: 0.2
 */
void
push_relay_button_set_present (PushRelayButton *self, gboolean present)
{
  g_return_if_fail (PUSH_RELAY_IS_BUTTON (self));
  g_object_set (self, "present", !!present, NULL);
}

/**
 * push_relay_button_get_reply:
 * @self: a button
 *
 * Gets [property@Button:reply].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_button_get_reply (PushRelayButton *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_BUTTON (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "reply"));
}

/**
 * push_relay_button_set_reply:
 * @self: a button
 * @reply: the value
 *
 * Sets [property@Button:reply].
 *
 * Since: 0.2
 */
void
push_relay_button_set_reply (PushRelayButton *self, gboolean reply)
{
  g_return_if_fail (PUSH_RELAY_IS_BUTTON (self));
  g_object_set (self, "reply", !!reply, NULL);
}

/**
 * push_relay_button_get_placeholder:
 * @self: a button
 *
 * Gets [property@Button:placeholder].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_button_get_placeholder (PushRelayButton *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_BUTTON (self), NULL);
  return g_value_get_string (client_keys_peek (self, "placeholder"));
}

/**
 * push_relay_button_set_placeholder:
 * @self: a button
 * @placeholder: (nullable): the value
 *
 * Sets [property@Button:placeholder].
 *
 * Since: 0.2
 */
void
push_relay_button_set_placeholder (PushRelayButton *self, const char *placeholder)
{
  g_return_if_fail (PUSH_RELAY_IS_BUTTON (self));
  g_object_set (self, "placeholder", placeholder, NULL);
}
