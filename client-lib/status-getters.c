/* The getters of a status that only look up a key. */
#include "push-relay-status.h"
#include "variant-lookup.h"

/**
 * push_relay_status_get_client_id:
 * @self: a status
 *
 * Gets [property@Status:client-id].
 *
 * Returns: (nullable): the value, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_client_id (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return client_lookup_text (push_relay_status_get_variant (self), "client-id");
}

/**
 * push_relay_status_get_credential_store:
 * @self: a status
 *
 * Gets [property@Status:credential-store].
 *
 * Returns: (nullable): the value, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_credential_store (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return client_lookup_text (push_relay_status_get_variant (self), "credential-store");
}

/**
 * push_relay_status_get_muted_until:
 * @self: a status
 *
 * Gets [property@Status:muted-until].
 *
 * Returns: seconds since 1970, or 0
 *
 * Since: 0.2
 */
gint64
push_relay_status_get_muted_until (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), 0);
  return client_lookup_number (push_relay_status_get_variant (self), "muted-until");
}

/**
 * push_relay_status_get_missed:
 * @self: a status
 *
 * Gets [property@Status:missed].
 *
 * Returns: microseconds since 1970, or 0
 *
 * Since: 0.2
 */
gint64
push_relay_status_get_missed (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), 0);
  return client_lookup_number (push_relay_status_get_variant (self), "missed");
}

/**
 * push_relay_status_get_last_received:
 * @self: a status
 *
 * Gets [property@Status:last-received].
 *
 * Returns: microseconds since 1970, or 0
 *
 * Since: 0.2
 */
gint64
push_relay_status_get_last_received (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), 0);
  return client_lookup_number (push_relay_status_get_variant (self), "last-received");
}

/**
 * push_relay_status_get_target:
 * @self: a status
 *
 * Gets [property@Status:target].
 *
 * Returns: (nullable): the value, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_target (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return client_lookup_text (push_relay_status_get_variant (self), "target");
}

/**
 * push_relay_status_get_target_error:
 * @self: a status
 *
 * Gets [property@Status:target-error].
 *
 * Returns: (nullable): the value, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_target_error (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return client_lookup_text (push_relay_status_get_variant (self), "target-error");
}

/**
 * push_relay_status_get_badge:
 * @self: a status
 *
 * Gets [property@Status:badge].
 *
 * Returns: the number, or 0
 *
 * Since: 0.2
 */
guint
push_relay_status_get_badge (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), 0);
  return (guint) client_lookup_number (push_relay_status_get_variant (self), "badge");
}

/**
 * push_relay_status_get_name:
 * @self: a status
 *
 * Gets [property@Status:name].
 *
 * Returns: (nullable): the value, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_name (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return client_lookup_text (push_relay_status_get_variant (self), "name");
}

/**
 * push_relay_status_get_uninstalled:
 * @self: a status
 *
 * Gets [property@Status:uninstalled].
 *
 * Returns: whether the desktop file has gone
 *
 * Since: 0.2
 */
gboolean
push_relay_status_get_uninstalled (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), FALSE);
  return client_lookup_flag (push_relay_status_get_variant (self), "uninstalled");
}

/**
 * push_relay_status_get_endpoint:
 * @self: a status
 *
 * Gets [property@Status:endpoint].
 *
 * Returns: (nullable): the value, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_endpoint (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return client_lookup_text (push_relay_status_get_variant (self), "endpoint");
}

/**
 * push_relay_status_get_provider:
 * @self: a status
 *
 * Gets [property@Status:provider].
 *
 * Returns: (nullable): the value, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_status_get_provider (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), NULL);
  return client_lookup_text (push_relay_status_get_variant (self), "provider");
}

/**
 * push_relay_status_get_keyring_locked:
 * @self: a status
 *
 * Gets [property@Status:keyring-locked].
 *
 * Returns: whether the keyring must be unlocked
 *
 * Since: 0.2
 */
gboolean
push_relay_status_get_keyring_locked (PushRelayStatus *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_STATUS (self), FALSE);
  return client_lookup_flag (push_relay_status_get_variant (self), "keyring-locked");
}
