/* What the daemon knew of an app at one moment. */
#include "private.h"

/**
 * PushRelayStatus:
 *
 * What the daemon knew of an app when it answered [method@Client.query_status].
 */
struct _PushRelayStatus {
  GObject parent_instance;

  GVariant *keys; /* (owned) */
};

G_DEFINE_FINAL_TYPE (PushRelayStatus, push_relay_status, G_TYPE_OBJECT)

static void
finalize (GObject *object)
{
  g_clear_pointer (&PUSH_RELAY_STATUS (object)->keys, g_variant_unref);
  G_OBJECT_CLASS (push_relay_status_parent_class)->finalize (object);
}

static void
push_relay_status_class_init (PushRelayStatusClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
}

static void
push_relay_status_init (PushRelayStatus *self)
{
}

PushRelayStatus *
client_status_new (GVariant *reply)
{
  PushRelayStatus *self = g_object_new (PUSH_RELAY_TYPE_STATUS, NULL);

  self->keys = g_variant_get_child_value (reply, 0);
  /* Serialising a variant frees its parts, so do it before any string is lent out. */
  g_variant_get_data (self->keys);
  return self;
}

static const char *
get_text (PushRelayStatus *self, const char *key)
{
  const char *text = NULL;

  return g_variant_lookup (self->keys, key, "&s", &text) && *text ? text : NULL;
}

/**
 * push_relay_status_get_state:
 * @self: a status
 *
 * Tells whether the app was getting its messages.
 *
 * Returns: the state
 */
PushRelayState
push_relay_status_get_state (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), PUSH_RELAY_STATE_UNKNOWN);

  g_autoptr (GEnumClass) states = g_type_class_ref (PUSH_RELAY_TYPE_STATE);
  const char *name = get_text (self, "state");
  const GEnumValue *state = name ? g_enum_get_value_by_nick (states, name) : NULL;

  return state ? (PushRelayState) state->value : PUSH_RELAY_STATE_UNKNOWN;
}

/**
 * push_relay_status_get_reason:
 * @self: a status
 *
 * Gets why the app was in its state, for a person to read.
 *
 * Returns: (nullable): the reason, if there is one
 */
const char *
push_relay_status_get_reason (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return get_text (self, "reason");
}

/**
 * push_relay_status_get_url:
 * @self: a status
 *
 * Gets the broker's URL.
 *
 * Returns: (nullable): the URL, if signed in
 */
const char *
push_relay_status_get_url (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return get_text (self, "url");
}

/**
 * push_relay_status_get_project:
 * @self: a status
 *
 * Gets the Appwrite project's id.
 *
 * Returns: (nullable): the project, if there is one
 */
const char *
push_relay_status_get_project (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return get_text (self, "project");
}

/**
 * push_relay_status_get_user_id:
 * @self: a status
 *
 * Gets the user id that the credential names, or the user name.
 *
 * Returns: (nullable): the user, if signed in
 */
const char *
push_relay_status_get_user_id (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return get_text (self, "user-id");
}

/**
 * push_relay_status_get_expires:
 * @self: a status
 *
 * Gets when the credential expires.
 *
 * Returns: seconds since 1970, or 0 if that is not known
 */
gint64
push_relay_status_get_expires (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), 0);

  gint64 expires = 0;
  g_variant_lookup (self->keys, "expires", "x", &expires);
  return expires;
}

/**
 * push_relay_status_get_pending:
 * @self: a status
 *
 * Counts the messages in the inbox.
 *
 * Returns: how many are not acknowledged
 */
guint64
push_relay_status_get_pending (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), 0);

  guint64 pending = 0;
  g_variant_lookup (self->keys, "pending", "t", &pending);
  return pending;
}

/**
 * push_relay_status_get_dropped:
 * @self: a status
 *
 * Counts the messages that were deleted unread, as the inbox was full or they were too old.
 *
 * Returns: how many were lost
 */
guint64
push_relay_status_get_dropped (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), 0);

  guint64 dropped = 0;
  g_variant_lookup (self->keys, "dropped", "t", &dropped);
  return dropped;
}

/**
 * push_relay_status_get_muted:
 * @self: a status
 *
 * Gets what [method@Client.set_muted] stored.
 *
 * Returns: whether notifications are off
 */
gboolean
push_relay_status_get_muted (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), FALSE);

  gboolean muted = FALSE;
  g_variant_lookup (self->keys, "muted", "b", &muted);
  return muted;
}

/**
 * push_relay_status_dup_topics:
 * @self: a status
 *
 * Lists the topics that the app subscribes to, whether or not the broker has granted them.
 *
 * Returns: (transfer full): the topics
 */
GStrv
push_relay_status_dup_topics (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);

  g_autoptr (GStrvBuilder) topics = g_strv_builder_new ();
  g_autoptr (GVariantIter) iter = NULL;
  const char *topic;

  if (g_variant_lookup (self->keys, "subscriptions", "a{sa{sv}}", &iter)) {
    while (g_variant_iter_next (iter, "{&s@a{sv}}", &topic, NULL))
      g_strv_builder_add (topics, topic);
  }
  return g_strv_builder_end (topics);
}

/**
 * push_relay_status_get_variant:
 * @self: a status
 *
 * Gets the whole reply of the D-Bus method `GetStatus`, which also has the options and state of
 * each subscription.
 *
 * Returns: (transfer none): an `a{sv}`
 */
GVariant *
push_relay_status_get_variant (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return self->keys;
}
