/* Where an app connects, and as whom. */
#include "push-relay-account.h"

#include "keys.h"

/**
 * PushRelayAccount:
 *
 * Where an app connects, and as whom: the argument of [method@Client.sign_in].
 *
 * It needs an endpoint or a push endpoint, and exactly one credential: a JWT, a session, or a user
 * name with a password. The values are checked on signing in.
 */
struct _PushRelayAccount {
  GObject parent_instance;
};

G_DEFINE_FINAL_TYPE (PushRelayAccount, push_relay_account, G_TYPE_OBJECT)

static void
push_relay_account_class_init (PushRelayAccountClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  client_keys_class_init (object_class);

  /**
   * PushRelayAccount:endpoint:
   *
   * The URL of the Appwrite API, such as `https://fra.cloud.appwrite.io/v1`.
   */
  client_keys_install_text (object_class, "endpoint");

  /**
   * PushRelayAccount:push-endpoint:
   *
   * The broker's `ws`, `wss`, `mqtt` or `mqtts` URL, in place of the one derived from the endpoint.
   * A self-hosted Appwrite needs it: `wss://HOST:8084`.
   */
  client_keys_install_text (object_class, "push-endpoint");

  /**
   * PushRelayAccount:project:
   *
   * The id of the Appwrite project.
   */
  client_keys_install_text (object_class, "project");

  /**
   * PushRelayAccount:jwt:
   *
   * An Appwrite JWT. It lasts an hour at most; see [signal@Client::credential-expiring].
   */
  client_keys_install_text (object_class, "jwt");

  /**
   * PushRelayAccount:session:
   *
   * An Appwrite session secret, with which messages keep coming while the app is closed. From
   * 0.2 on, the daemon also takes a `Cookie` or `Set-Cookie` value or `X-Fallback-Cookies`.
   */
  client_keys_install_text (object_class, "session");

  /**
   * PushRelayAccount:username:
   *
   * The user name for a standard MQTT 5 broker.
   */
  client_keys_install_text (object_class, "username");

  /**
   * PushRelayAccount:password:
   *
   * The password that goes with [property@Account:username].
   */
  client_keys_install_text (object_class, "password");

  /**
   * PushRelayAccount:client-id:
   *
   * The MQTT client id. The daemon's default is stable, and differs between machines.
   */
  client_keys_install_text (object_class, "client-id");

  /**
   * PushRelayAccount:wake-for-credential:
   *
   * Whether to start the app by D-Bus activation when its credential nears expiry or is refused.
   */
  client_keys_install_flag (object_class, "wake-for-credential", "wake-for-credential", FALSE);

  /**
   * PushRelayAccount:provider:
   *
   * The id of the project's Appwrite push provider. The daemon then keeps a push target on it, so
   * that a user who also has a phone is reached here too. It needs [property@Account:endpoint], and
   * [property@Options:join] needs it.
   *
   * Since: 0.2
   */
  client_keys_install_text (object_class, "provider");
}

static void
push_relay_account_init (PushRelayAccount *self)
{
}

/**
 * push_relay_account_new:
 * @endpoint: (nullable): the URL of the Appwrite API
 * @project: (nullable): the project's id
 *
 * Makes an account that has no credential yet.
 *
 * Returns: (transfer full): the account
 */
PushRelayAccount *
push_relay_account_new (const char *endpoint, const char *project)
{
  return g_object_new (PUSH_RELAY_TYPE_ACCOUNT, "endpoint", endpoint, "project", project, NULL);
}

/**
 * push_relay_account_set_push_endpoint:
 * @self: an account
 * @url: (nullable): the value
 *
 * Sets [property@Account:push-endpoint].
 */
void
push_relay_account_set_push_endpoint (PushRelayAccount *self, const char *url)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "push-endpoint", url, NULL);
}

/**
 * push_relay_account_set_jwt:
 * @self: an account
 * @jwt: (nullable): the value
 *
 * Sets [property@Account:jwt].
 */
void
push_relay_account_set_jwt (PushRelayAccount *self, const char *jwt)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "jwt", jwt, NULL);
}

/**
 * push_relay_account_set_session:
 * @self: an account
 * @session: (nullable): the value
 *
 * Sets [property@Account:session].
 */
void
push_relay_account_set_session (PushRelayAccount *self, const char *session)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "session", session, NULL);
}

/**
 * push_relay_account_set_username:
 * @self: an account
 * @username: (nullable): the value
 *
 * Sets [property@Account:username].
 */
void
push_relay_account_set_username (PushRelayAccount *self, const char *username)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "username", username, NULL);
}

/**
 * push_relay_account_set_password:
 * @self: an account
 * @password: (nullable): the value
 *
 * Sets [property@Account:password].
 */
void
push_relay_account_set_password (PushRelayAccount *self, const char *password)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "password", password, NULL);
}

/**
 * push_relay_account_set_client_id:
 * @self: an account
 * @client_id: (nullable): the value
 *
 * Sets [property@Account:client-id].
 */
void
push_relay_account_set_client_id (PushRelayAccount *self, const char *client_id)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "client-id", client_id, NULL);
}

/**
 * push_relay_account_set_wake_for_credential:
 * @self: an account
 * @wake: the value
 *
 * Sets [property@Account:wake-for-credential].
 */
void
push_relay_account_set_wake_for_credential (PushRelayAccount *self, gboolean wake)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "wake-for-credential", !!wake, NULL);
}

/**
 * push_relay_account_set_provider:
 * @self: an account
 * @provider: (nullable): the value
 *
 * Sets [property@Account:provider].
 *
 * Since: 0.2
 */
void
push_relay_account_set_provider (PushRelayAccount *self, const char *provider)
{
  g_return_if_fail (PUSH_RELAY_IS_ACCOUNT (self));
  g_object_set (self, "provider", provider, NULL);
}

/**
 * push_relay_account_get_endpoint:
 * @self: an account
 *
 * Gets [property@Account:endpoint].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_endpoint (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "endpoint"));
}

/**
 * push_relay_account_get_push_endpoint:
 * @self: an account
 *
 * Gets [property@Account:push-endpoint].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_push_endpoint (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "push-endpoint"));
}

/**
 * push_relay_account_get_project:
 * @self: an account
 *
 * Gets [property@Account:project].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_project (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "project"));
}

/**
 * push_relay_account_get_jwt:
 * @self: an account
 *
 * Gets [property@Account:jwt].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_jwt (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "jwt"));
}

/**
 * push_relay_account_get_session:
 * @self: an account
 *
 * Gets [property@Account:session].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_session (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "session"));
}

/**
 * push_relay_account_get_username:
 * @self: an account
 *
 * Gets [property@Account:username].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_username (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "username"));
}

/**
 * push_relay_account_get_password:
 * @self: an account
 *
 * Gets [property@Account:password].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_password (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "password"));
}

/**
 * push_relay_account_get_client_id:
 * @self: an account
 *
 * Gets [property@Account:client-id].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_client_id (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "client-id"));
}

/**
 * push_relay_account_get_provider:
 * @self: an account
 *
 * Gets [property@Account:provider].
 *
 * Returns: (nullable): the value, if it is set
 *
 * Since: 0.2
 */
const char *
push_relay_account_get_provider (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), NULL);
  return g_value_get_string (client_keys_peek (self, "provider"));
}

/**
 * push_relay_account_get_wake_for_credential:
 * @self: an account
 *
 * Gets [property@Account:wake-for-credential].
 *
 * Returns: the value, or the default if it is not set
 *
 * Since: 0.2
 */
gboolean
push_relay_account_get_wake_for_credential (PushRelayAccount *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_ACCOUNT (self), FALSE);
  return g_value_get_boolean (client_keys_peek (self, "wake-for-credential"));
}
