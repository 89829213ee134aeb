/* The ready user, and the first thing that a developer reads. */
#include "welcome.h"

#include "certificate.h"
#include "control.h"
#include "credentials.h"
#include "push-targets.h"
#include "util/json-writer.h"

#define READY_USER "demo"
#define READY_EMAIL "demo@example.org"

gboolean
broker_add_ready_user (Broker *broker, gboolean has_phone, GError **error)
{
  BrokerUser *user = broker_project_ensure_user (broker->project, READY_USER);
  g_autofree char *kept = broker_folder_read (broker->folder, "session", NULL);
  BrokerIdentity identity;

  broker_user_set_login (user, READY_EMAIL, broker->folder->password);
  broker_user_set_phone (broker->project, user, has_phone);
  broker_project_set_oauth_user (broker->project, user);
  if (broker_check_session (broker, broker->project->id, kept, &identity))
    return TRUE;

  g_autofree char *session =
      broker_issue_session (broker, broker->project, user, &(BrokerSessionOptions){0}, error);
  return session != NULL && broker_folder_write (broker->folder, "session", session, error);
}

static void
set_url (JsonObject *details, const char *name, const BrokerListener *listener, const char *scheme,
         const BrokerPort *port, const char *path)
{
  g_autofree char *host = g_inet_address_to_string (
      g_inet_socket_address_get_address (G_INET_SOCKET_ADDRESS (port->address)));
  g_autofree char *whole_scheme = g_strconcat (scheme, listener->certificate ? "s" : "", NULL);
  g_autofree char *url = g_uri_join (G_URI_FLAGS_NONE, whole_scheme, NULL, host,
                                     broker_port_get_number (port), path, NULL, NULL);

  json_object_set_string_member (details, name, url);
}

static void
set_path (JsonObject *details, const char *name, const Broker *broker, const char *file)
{
  g_autofree char *path = broker_folder_build_path (broker->folder, file);

  json_object_set_string_member (details, name, path);
}

static JsonObject *
gather_details (const BrokerListener *listener)
{
  const Broker *broker = listener->broker;
  JsonObject *details = json_object_new ();

  set_url (details, "endpoint", listener, "http", &listener->http, "/v1");
  set_url (details, "push-endpoint", listener, "ws", &listener->http, "/v1");
  set_url (details, "mqtt-endpoint", listener, "mqtt", &listener->mqtt, "");
  json_object_set_int_member (details, "port", broker_port_get_number (&listener->http));
  json_object_set_int_member (details, "mqtt-port", broker_port_get_number (&listener->mqtt));
  json_object_set_string_member (details, "project", broker->project->id);
  json_object_set_string_member (details, "provider", BROKER_DEFAULT_PROVIDER);
  json_object_set_string_member (details, "user", READY_USER);
  json_object_set_string_member (details, "email", READY_EMAIL);
  set_path (details, "password-file", broker, "password");
  set_path (details, "session-file", broker, "session");
  set_path (details, "code-file", broker, "code");
  set_path (details, "api-key-file", broker, "api-key");
  set_path (details, "server-key-file", broker, "server-key");
  set_path (details, "control-socket", broker, BROKER_CONTROL_SOCKET);
  if (listener->certificate != NULL)
    set_path (details, "ca-file", broker, BROKER_CERTIFICATE_FILE);
  return details;
}

void
broker_print_json (const BrokerListener *listener)
{
  g_autoptr (JsonObject) details = gather_details (listener);
  g_autofree char *text = relay_json_write (details);

  g_print ("%s\n", text);
}

/* The last ca-file in the file counts, so appending leaves the user's other settings as they are.
 */
static void
print_trust_steps (void)
{
  g_print ("  config=\"${XDG_CONFIG_HOME:-$HOME/.config}/push-relay\"; mkdir -p \"$config\"\n"
           "  printf '\\n[daemon]\\nca-file=%%s\\n' \"$dir/" BROKER_CERTIFICATE_FILE
           "\" >> \"$config/config.ini\"\n");
}

static void
print_next_steps (const Broker *broker, JsonObject *details)
{
  const char *endpoint = json_object_get_string_member (details, "endpoint");
  const BrokerUser *user = g_hash_table_lookup (broker->project->users, READY_USER);
  gboolean has_phone = broker_user_find_phone (broker->project, user) != NULL;
  g_autofree char *folder = g_shell_quote (broker->folder->path);

  g_print ("\nTry it in another terminal:\n\n  dir=%s\n", folder);
  if (broker->tls)
    print_trust_steps ();
  g_print ("  push-relay login --endpoint %s --project %s \\\n"
           "    --push-endpoint %s --session-file \"$dir/session\"%s\n"
           "  push-relay subscribe\n"
           "  push-relay send --endpoint %s --project %s \\\n"
           "    --key-file \"$dir/api-key\" --user " READY_USER " --title Hello\n",
           endpoint, broker->project->id, json_object_get_string_member (details, "push-endpoint"),
           has_phone ? " --provider " BROKER_DEFAULT_PROVIDER : "", endpoint, broker->project->id);
  if (broker->tls)
    g_print ("\nThe lines added to config.ini make Push Relay trust this broker, in place of any\n"
             "ca-file that was set before. Delete them when you are done.\n");
  if (has_phone)
    g_print ("\n" READY_USER
             " has a phone: without --provider, a push counts as sent but never gets here.\n");
}

void
broker_print_welcome (const BrokerListener *listener)
{
  static const char *const lines[][2] = {
      {"Endpoint", "endpoint"},
      {"Push endpoint", "push-endpoint"},
      {"MQTT endpoint", "mqtt-endpoint"},
      {"Project", "project"},
      {"Provider", "provider"},
      {"User id", "user"},
      {"E-mail", "email"},
      {"Password in", "password-file"},
      {"Session in", "session-file"},
      {"API key in", "api-key-file"},
      {"Server key in", "server-key-file"},
      {"Certificate in", "ca-file"},
      {"Control socket", "control-socket"},
  };
  g_autoptr (JsonObject) details = gather_details (listener);

  g_print ("A local Appwrite Push broker is listening.\n\n");
  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++) {
    if (json_object_has_member (details, lines[i][1]))
      g_print ("  %-15s %s\n", lines[i][0], json_object_get_string_member (details, lines[i][1]));
  }
  print_next_steps (listener->broker, details);
  g_print ("\nFor SDKs, topics and faults, see \"man push-relay-broker\". Ctrl+C stops it.\n");
}
