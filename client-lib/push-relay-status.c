/* What the daemon knew of an app and its topics at one moment. See dbus/keys.ini for most keys. */
#include "keys.h"
#include "status-private.h"

/**
 * PushRelayStatus:
 *
 * What the daemon knew of an app at one moment, from [method@Client.query_status] or
 * [property@Client:status]. It never changes. What the daemon does not report is 0 or `NULL`.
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
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  object_class->finalize = finalize;
  object_class->get_property = client_get_property_by_getter;
  client_status_install_keys (object_class);

  /**
   * PushRelayStatus:app:
   *
   * The app's id.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "app", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_app));

  /**
   * PushRelayStatus:state:
   *
   * Whether the app was getting its messages.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "state", PUSH_RELAY_TYPE_STATE,
                         G_CALLBACK (push_relay_status_get_state));

  /**
   * PushRelayStatus:subscriptions:
   *
   * A [class@Topic] for each subscription, sorted by name.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "subscriptions", G_TYPE_LIST_MODEL,
                         G_CALLBACK (push_relay_status_get_subscriptions));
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

/**
 * PushRelayTopic:
 *
 * One topic that an app subscribes to, with its options and state: an item of
 * [property@Client:subscriptions] or [property@Status:subscriptions].
 *
 * Since: 0.2
 */
struct _PushRelayTopic {
  GObject parent_instance;

  char *name;                /* (owned) */
  GVariant *keys;            /* (owned) */
  PushRelayOptions *options; /* (owned) made when first asked for */
};

G_DEFINE_FINAL_TYPE (PushRelayTopic, push_relay_topic, G_TYPE_OBJECT)

static void
finalize_topic (GObject *object)
{
  PushRelayTopic *self = PUSH_RELAY_TOPIC (object);

  g_free (self->name);
  g_clear_pointer (&self->keys, g_variant_unref);
  g_clear_object (&self->options);
  G_OBJECT_CLASS (push_relay_topic_parent_class)->finalize (object);
}

static void
push_relay_topic_class_init (PushRelayTopicClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  object_class->finalize = finalize_topic;
  object_class->get_property = client_get_property_by_getter;

  /**
   * PushRelayTopic:name:
   *
   * The topic, with the own topic as `users/<user id>`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "name", G_TYPE_STRING,
                         G_CALLBACK (push_relay_topic_get_name));

  /**
   * PushRelayTopic:state:
   *
   * Whether the broker has granted it.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "state", PUSH_RELAY_TYPE_TOPIC_STATE,
                         G_CALLBACK (push_relay_topic_get_state));

  /**
   * PushRelayTopic:qos:
   *
   * The QoS that the broker granted.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "qos", G_TYPE_UINT, G_CALLBACK (push_relay_topic_get_qos));

  /**
   * PushRelayTopic:options:
   *
   * The options that it has. To change them, pass new ones to [method@Client.subscribe].
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "options", PUSH_RELAY_TYPE_OPTIONS,
                         G_CALLBACK (push_relay_topic_get_options));
}

static void
push_relay_topic_init (PushRelayTopic *self)
{
  self->keys = g_variant_ref_sink (g_variant_new ("a{sv}", NULL));
}

static void
update (PushRelayTopic *self, GVariant *keys)
{
  if (g_variant_equal (self->keys, keys))
    return;
  g_variant_unref (self->keys);
  self->keys = g_variant_ref (keys);
  g_clear_object (&self->options);
  g_object_notify (G_OBJECT (self), "state");
  g_object_notify (G_OBJECT (self), "qos");
  g_object_notify (G_OBJECT (self), "options");
}

static int
compare_topics (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return strcmp (((const PushRelayTopic *) a)->name, ((const PushRelayTopic *) b)->name);
}

void
client_topics_update (GListStore *topics, GVariant *status)
{
  g_autoptr (GHashTable) unlisted =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_variant_unref);
  g_autoptr (GVariantIter) subscriptions = NULL;
  GHashTableIter iter;
  char *name;
  GVariant *keys;

  if (g_variant_lookup (status, "subscriptions", "a{sa{sv}}", &subscriptions)) {
    while (g_variant_iter_next (subscriptions, "{s@a{sv}}", &name, &keys))
      g_hash_table_insert (unlisted, name, keys);
  }

  for (guint i = g_list_model_get_n_items (G_LIST_MODEL (topics)); i > 0; i--) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (G_LIST_MODEL (topics), i - 1);

    keys = g_hash_table_lookup (unlisted, topic->name);
    if (keys)
      update (topic, keys);
    else
      g_list_store_remove (topics, i - 1);
    g_hash_table_remove (unlisted, topic->name);
  }

  g_hash_table_iter_init (&iter, unlisted);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &keys)) {
    g_autoptr (PushRelayTopic) topic = g_object_new (PUSH_RELAY_TYPE_TOPIC, NULL);

    topic->name = g_strdup (name);
    update (topic, keys);
    g_list_store_insert_sorted (topics, topic, compare_topics, NULL);
  }
}

/**
 * push_relay_topic_get_name:
 * @self: a topic
 *
 * Gets [property@Topic:name].
 *
 * Returns: the topic
 *
 * Since: 0.2
 */
const char *
push_relay_topic_get_name (PushRelayTopic *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_TOPIC (self), NULL);
  return self->name;
}

/**
 * push_relay_topic_get_state:
 * @self: a topic
 *
 * Gets [property@Topic:state].
 *
 * Returns: the state
 *
 * Since: 0.2
 */
PushRelayTopicState
push_relay_topic_get_state (PushRelayTopic *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_TOPIC (self), PUSH_RELAY_TOPIC_STATE_UNKNOWN);
  return client_lookup_state (self->keys, PUSH_RELAY_TYPE_TOPIC_STATE);
}

/**
 * push_relay_topic_get_qos:
 * @self: a topic
 *
 * Gets [property@Topic:qos].
 *
 * Returns: 0 or 1
 *
 * Since: 0.2
 */
guint
push_relay_topic_get_qos (PushRelayTopic *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_TOPIC (self), 0);
  return (guint) client_lookup_number (self->keys, "qos");
}

/**
 * push_relay_topic_get_options:
 * @self: a topic
 *
 * Gets [property@Topic:options].
 *
 * Returns: (transfer none): the options
 *
 * Since: 0.2
 */
PushRelayOptions *
push_relay_topic_get_options (PushRelayTopic *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_TOPIC (self), NULL);

  if (!self->options) {
    self->options = push_relay_options_new ();
    client_keys_load (self->options, self->keys);
  }
  return self->options;
}
