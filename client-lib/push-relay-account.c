/* Where an app connects, and as whom. */
#include "keys.h"
#include "private.h"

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

  ClientKeys *keys; /* (owned) */
};

G_DEFINE_FINAL_TYPE (PushRelayAccount, push_relay_account, G_TYPE_OBJECT)

static void
finalize (GObject *object)
{
  client_keys_free (PUSH_RELAY_ACCOUNT (object)->keys);
  G_OBJECT_CLASS (push_relay_account_parent_class)->finalize (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  client_keys_get (PUSH_RELAY_ACCOUNT (object)->keys, spec, value);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  client_keys_set (PUSH_RELAY_ACCOUNT (object)->keys, spec, value);
}

static void
push_relay_account_class_init (PushRelayAccountClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);
  guint id = 0;

  object_class->finalize = finalize;
  object_class->get_property = get_property;
  object_class->set_property = set_property;

  /**
   * PushRelayAccount:endpoint:
   *
   * The URL of the Appwrite API, such as `https://fra.cloud.appwrite.io/v1`.
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("endpoint"));

  /**
   * PushRelayAccount:push-endpoint:
   *
   * The broker's `ws`, `wss`, `mqtt` or `mqtts` URL, in place of the one derived from the endpoint.
   * A self-hosted Appwrite needs it: `wss://HOST:8084`.
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("push-endpoint"));

  /**
   * PushRelayAccount:project:
   *
   * The id of the Appwrite project.
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("project"));

  /**
   * PushRelayAccount:jwt:
   *
   * An Appwrite JWT. It lasts an hour at most; see [signal@Client::credential-expiring].
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("jwt"));

  /**
   * PushRelayAccount:session:
   *
   * An Appwrite session secret, with which messages keep coming while the app is closed.
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("session"));

  /**
   * PushRelayAccount:username:
   *
   * The user name for a standard MQTT 5 broker.
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("username"));

  /**
   * PushRelayAccount:password:
   *
   * The password that goes with [property@Account:username].
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("password"));

  /**
   * PushRelayAccount:client-id:
   *
   * The MQTT client id. The daemon's default is stable, and differs between machines.
   */
  g_object_class_install_property (object_class, ++id, client_keys_text ("client-id"));

  /**
   * PushRelayAccount:wake-for-credential:
   *
   * Whether to start the app by D-Bus activation when its credential nears expiry or is refused.
   */
  g_object_class_install_property (
      object_class, ++id, client_keys_flag ("wake-for-credential", "wake-for-credential", FALSE));
}

static void
push_relay_account_init (PushRelayAccount *self)
{
  self->keys = client_keys_new ();
}

GVariant *
client_account_to_variant (PushRelayAccount *self, GError **error)
{
  return client_keys_to_variant (self->keys, error);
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
