/* The properties of a status. */
#include "getter-properties.h"
#include "push-relay-enum-types.h"
#include "push-relay-status.h"
#include "status-private.h"

static void
install_account (GObjectClass *object_class)
{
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
   * PushRelayStatus:url:
   *
   * The broker's URL.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "url", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_url));

  /**
   * PushRelayStatus:project:
   *
   * The Appwrite project's id.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "project", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_project));

  /**
   * PushRelayStatus:user-id:
   *
   * The user id, or the user name.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "user-id", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_user_id));

  /**
   * PushRelayStatus:client-id:
   *
   * The MQTT client id.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "client-id", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_client_id));

  /**
   * PushRelayStatus:endpoint:
   *
   * The URL of the Appwrite API, if the app gave one.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "endpoint", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_endpoint));

  /**
   * PushRelayStatus:provider:
   *
   * The push provider's id, if the app gave one.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "provider", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_provider));
}

static void
install_connection (GObjectClass *object_class)
{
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
   * PushRelayStatus:reason:
   *
   * Why the app was in its state, for a person to read.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "reason", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_reason));

  /**
   * PushRelayStatus:credential-store:
   *
   * Where the credential is: `file`, `keyring`, or `memory` until a keyring can take it.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "credential-store", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_credential_store));

  /**
   * PushRelayStatus:expires:
   *
   * When the credential expires, in seconds since 1970, or 0.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "expires", G_TYPE_INT64,
                         G_CALLBACK (push_relay_status_get_expires));

  /**
   * PushRelayStatus:target:
   *
   * The id of the push target that the daemon keeps for [property@Account:provider].
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "target", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_target));

  /**
   * PushRelayStatus:target-error:
   *
   * Why the daemon's last call to Appwrite's REST API failed, until one has worked.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "target-error", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_target_error));

  /**
   * PushRelayStatus:keyring-locked:
   *
   * Whether the credential is in a keyring that the user must unlock.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "keyring-locked", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_status_get_keyring_locked));
}

static void
install_inbox (GObjectClass *object_class)
{
  /**
   * PushRelayStatus:pending:
   *
   * How many messages are in the inbox.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "pending", G_TYPE_UINT64,
                         G_CALLBACK (push_relay_status_get_pending));

  /**
   * PushRelayStatus:dropped:
   *
   * How many messages the inbox's limits have cost.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "dropped", G_TYPE_UINT64,
                         G_CALLBACK (push_relay_status_get_dropped));

  /**
   * PushRelayStatus:missed:
   *
   * When messages may last have been lost to the app, in microseconds since 1970, or 0. An app that
   * last fetched its own state before then should fetch it again.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "missed", G_TYPE_INT64,
                         G_CALLBACK (push_relay_status_get_missed));

  /**
   * PushRelayStatus:last-received:
   *
   * When the newest message came, in microseconds since 1970, or 0.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "last-received", G_TYPE_INT64,
                         G_CALLBACK (push_relay_status_get_last_received));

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
install_desktop (GObjectClass *object_class)
{
  /**
   * PushRelayStatus:muted:
   *
   * Whether the app's notifications are off.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "muted", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_status_get_muted));

  /**
   * PushRelayStatus:muted-until:
   *
   * When [method@Client.mute_for] ends, in seconds since 1970, or 0.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "muted-until", G_TYPE_INT64,
                         G_CALLBACK (push_relay_status_get_muted_until));

  /**
   * PushRelayStatus:badge:
   *
   * The number on the app's launcher icon.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "badge", G_TYPE_UINT,
                         G_CALLBACK (push_relay_status_get_badge));

  /**
   * PushRelayStatus:name:
   *
   * The name in the app's desktop file.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "name", G_TYPE_STRING,
                         G_CALLBACK (push_relay_status_get_name));

  /**
   * PushRelayStatus:uninstalled:
   *
   * Whether the app had a desktop file, and has none now. It then gets no notifications.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "uninstalled", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_status_get_uninstalled));
}

void
client_status_install_properties (GObjectClass *object_class)
{
  object_class->get_property = client_get_property_by_getter;
  install_account (object_class);
  install_connection (object_class);
  install_inbox (object_class);
  install_desktop (object_class);
}
