/* A choice of messages by topic, tag or id. */
#include "push-relay-match.h"

#include "keys.h"

/**
 * PushRelayMatch:
 *
 * A choice of messages, for [method@Client.set_visible] and [method@Client.withdraw_matching].
 *
 * It fits a message that has any of its topics, tags or ids, so an empty one fits nothing. Each
 * list may have 2,000 items.
 *
 * Since: 0.2
 */
struct _PushRelayMatch {
  GObject parent_instance;
};

G_DEFINE_FINAL_TYPE (PushRelayMatch, push_relay_match, G_TYPE_OBJECT)

static void
push_relay_match_class_init (PushRelayMatchClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  client_keys_class_init (object_class);

  /**
   * PushRelayMatch:topics:
   *
   * Topics, with the own topic as `users/<user id>`.
   *
   * Since: 0.2
   */
  client_keys_install_list (object_class, "topics");

  /**
   * PushRelayMatch:tags:
   *
   * Values of `notification.tag`.
   *
   * Since: 0.2
   */
  client_keys_install_list (object_class, "tags");

  /**
   * PushRelayMatch:message-ids:
   *
   * Values of `messageId`.
   *
   * Since: 0.2
   */
  client_keys_install_list (object_class, "message-ids");
}

static void
push_relay_match_init (PushRelayMatch *self)
{
}

/**
 * push_relay_match_new:
 *
 * Makes a match that fits nothing yet.
 *
 * Returns: (transfer full): the match
 *
 * Since: 0.2
 */
PushRelayMatch *
push_relay_match_new (void)
{
  return g_object_new (PUSH_RELAY_TYPE_MATCH, NULL);
}

/**
 * push_relay_match_get_topics:
 * @self: a match
 *
 * Gets [property@Match:topics].
 *
 * Returns: (array zero-terminated=1) (transfer none) (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *const *
push_relay_match_get_topics (PushRelayMatch *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MATCH (self), NULL);
  return g_value_get_boxed (client_keys_peek (self, "topics"));
}

/**
 * push_relay_match_set_topics:
 * @self: a match
 * @topics: (array zero-terminated=1) (nullable): the value
 *
 * Sets [property@Match:topics].
 *
 * Since: 0.2
 */
void
push_relay_match_set_topics (PushRelayMatch *self, const char *const *topics)
{
  g_return_if_fail (PUSH_RELAY_IS_MATCH (self));
  g_object_set (self, "topics", topics, NULL);
}

/**
 * push_relay_match_get_tags:
 * @self: a match
 *
 * Gets [property@Match:tags].
 *
 * Returns: (array zero-terminated=1) (transfer none) (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *const *
push_relay_match_get_tags (PushRelayMatch *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MATCH (self), NULL);
  return g_value_get_boxed (client_keys_peek (self, "tags"));
}

/**
 * push_relay_match_set_tags:
 * @self: a match
 * @tags: (array zero-terminated=1) (nullable): the value
 *
 * Sets [property@Match:tags].
 *
 * Since: 0.2
 */
void
push_relay_match_set_tags (PushRelayMatch *self, const char *const *tags)
{
  g_return_if_fail (PUSH_RELAY_IS_MATCH (self));
  g_object_set (self, "tags", tags, NULL);
}

/**
 * push_relay_match_get_message_ids:
 * @self: a match
 *
 * Gets [property@Match:message-ids].
 *
 * Returns: (array zero-terminated=1) (transfer none) (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *const *
push_relay_match_get_message_ids (PushRelayMatch *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MATCH (self), NULL);
  return g_value_get_boxed (client_keys_peek (self, "message-ids"));
}

/**
 * push_relay_match_set_message_ids:
 * @self: a match
 * @message_ids: (array zero-terminated=1) (nullable): the value
 *
 * Sets [property@Match:message-ids].
 *
 * Since: 0.2
 */
void
push_relay_match_set_message_ids (PushRelayMatch *self, const char *const *message_ids)
{
  g_return_if_fail (PUSH_RELAY_IS_MATCH (self));
  g_object_set (self, "message-ids", message_ids, NULL);
}
