/* What the daemon knew of an app at one moment. */
#include "push-relay-status.h"
#include "push-relay-enum-types.h"
#include "push-relay-topic.h"
#include "status-private.h"
#include "variant-lookup.h"

/**
 * PushRelayStatus:
 *
 * What the daemon knew of an app at one moment, from [method@Client.query_status] or
 * [property@Client:status]. It never changes. What an older daemon does not report is 0 or `NULL`.
 */
struct _PushRelayStatus {
  GObject parent_instance;

  char *app;                 /* (owned) */
  GVariant *keys;            /* (owned) */
  GListStore *subscriptions; /* (owned) made when first asked for */
};

G_DEFINE_FINAL_TYPE (PushRelayStatus, push_relay_status, G_TYPE_OBJECT)

static void
finalize (GObject *object)
{
  PushRelayStatus *self = PUSH_RELAY_STATUS (object);

  g_free (self->app);
  g_clear_pointer (&self->keys, g_variant_unref);
  g_clear_object (&self->subscriptions);
  G_OBJECT_CLASS (push_relay_status_parent_class)->finalize (object);
}

static void
push_relay_status_class_init (PushRelayStatusClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
  client_status_install_properties (G_OBJECT_CLASS (class));
}

static void
push_relay_status_init (PushRelayStatus *self)
{
}

PushRelayStatus *
client_status_new (const char *app, GVariant *reply)
{
  PushRelayStatus *self = g_object_new (PUSH_RELAY_TYPE_STATUS, NULL);

  self->app = g_strdup (app);
  self->keys = g_variant_get_child_value (reply, 0);
  /* Serialising a variant frees its parts, so do it before any string is lent out. */
  g_variant_get_data (self->keys);
  return self;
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
  return client_lookup_state (self->keys, PUSH_RELAY_TYPE_STATE);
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
  return client_lookup_text (self->keys, "reason");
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
  return client_lookup_text (self->keys, "url");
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
  return client_lookup_text (self->keys, "project");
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
  return client_lookup_text (self->keys, "user-id");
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
  return client_lookup_number (self->keys, "expires");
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
  return (guint64) client_lookup_number (self->keys, "pending");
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
  return (guint64) client_lookup_number (self->keys, "dropped");
}

/**
 * push_relay_status_get_muted:
 * @self: a status
 *
 * Tells whether the app is muted, by [method@Client.set_muted] or [method@Client.mute_for].
 *
 * Returns: whether notifications are off
 */
gboolean
push_relay_status_get_muted (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), FALSE);
  return client_lookup_flag (self->keys, "muted");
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
 * Gets the whole reply of the D-Bus method `GetStatus`, with any keys that a later daemon adds.
 *
 * Returns: (transfer none): an `a{sv}`
 */
GVariant *
push_relay_status_get_variant (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return self->keys;
}

/**
 * push_relay_status_get_app:
 * @self: a status
 *
 * Gets [property@Status:app].
 *
 * Returns: the id
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_app (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return self->app;
}

/**
 * push_relay_status_get_subscriptions:
 * @self: a status
 *
 * Gets [property@Status:subscriptions].
 *
 * Returns: (transfer none): a list of [class@Topic]
 *
 * Since: 0.2
 */
GListModel *
push_relay_status_get_subscriptions (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);

  if (!self->subscriptions) {
    self->subscriptions = g_list_store_new (PUSH_RELAY_TYPE_TOPIC);
    client_topics_update (self->subscriptions, self->keys);
  }
  return G_LIST_MODEL (self->subscriptions);
}
