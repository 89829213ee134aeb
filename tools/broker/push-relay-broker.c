/* push-relay-broker: options, the ready user, what it prints at its start, and signals. */
#include "config.h"

#include "appwrite/broker-limits.h"
#include "certificate.h"
#include "control.h"
#include "credentials.h"
#include "listener.h"
#include "push-targets.h"
#include "saved-targets.h"
#include "util/json-writer.h"

#include <glib-unix.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/stat.h>

#define READY_USER "demo"
#define READY_EMAIL "demo@example.org"

/* Adds the user, and leaves a good session of theirs in the state folder. */
static gboolean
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

static void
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

/* These name the files that hold the secrets, never the secrets. */
static void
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

/* The program */

#define EXIT_USAGE 2
#define DEFAULT_PORT G_MININT

typedef struct {
  char *address;
  int port;
  int mqtt_port;
  gboolean tls;
  char *project;
  GStrv topics;
  GStrv joinable_topics;
  gboolean phone;
  int replay_depth;
  char *state_dir;
  gboolean json;
  gboolean verbose;
  gboolean version;
} Options;

static void
options_clear (Options *options)
{
  g_free (options->address);
  g_free (options->project);
  g_strfreev (options->topics);
  g_strfreev (options->joinable_topics);
  g_free (options->state_dir);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, options_clear)

static void
fill_in_defaults (Options *options)
{
  if (options->address == NULL)
    options->address = g_strdup ("127.0.0.1");
  if (options->project == NULL)
    options->project = g_strdup ("local");
  if (options->state_dir == NULL)
    options->state_dir = g_build_filename (g_get_user_state_dir (), "push-relay-broker", NULL);
}

static gboolean
are_ids (GStrv list)
{
  for (gsize i = 0; list != NULL && list[i] != NULL; i++) {
    if (!broker_id_is_valid (list[i]))
      return FALSE;
  }
  return TRUE;
}

/* Returns what is wrong, or NULL. */
static const char *
check_options (const Options *options)
{
  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (options->address);

  if (address == NULL || g_inet_address_get_is_any (address))
    return "--address takes one IP address of this machine, such as 127.0.0.1";
  if (options->port < 0 || options->port > G_MAXUINT16 ||
      (options->mqtt_port < 0 && options->mqtt_port != DEFAULT_PORT) ||
      options->mqtt_port > G_MAXUINT16)
    return "A port is a number from 0 to 65535";
  if (options->replay_depth < 0 || options->replay_depth > BROKER_MAX_REPLAY_DEPTH)
    return "--replay-depth takes a number from 0 to " G_STRINGIFY (BROKER_MAX_REPLAY_DEPTH);
  if (!broker_id_is_valid (options->project))
    return "--project takes an id: " BROKER_ID_RULE;
  if (!are_ids (options->topics))
    return "--topic takes an id: " BROKER_ID_RULE;
  if (!are_ids (options->joinable_topics))
    return "--joinable-topic takes an id: " BROKER_ID_RULE;
  return *options->state_dir == '\0' ? "--state-dir takes a folder" : NULL;
}

static gboolean
parse_options (Options *options, int argc, char **argv, GError **error)
{
  const GOptionEntry entries[] = {
      {"project", 0, 0, G_OPTION_ARG_STRING, &options->project, "The project's id (local)", "ID"},
      {"topic", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->topics,
       "A topic that every user may subscribe to; repeatable", "ID"},
      {"joinable-topic", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->joinable_topics,
       "A topic that a user must join first, as on Appwrite; repeatable", "ID"},
      {"phone", 0, 0, G_OPTION_ARG_NONE, &options->phone,
       "Give the ready user a phone, so that the desktop needs a push target"},
      {"replay-depth", 0, 0, G_OPTION_ARG_INT, &options->replay_depth,
       "Missed messages replayed per topic (5)", "N"},
      {"tls", 0, 0, G_OPTION_ARG_NONE, &options->tls, "Serve TLS, with a self-signed certificate"},
      {"address", 0, 0, G_OPTION_ARG_STRING, &options->address, "Where to listen (127.0.0.1)",
       "IP"},
      {"port", 0, 0, G_OPTION_ARG_INT, &options->port,
       "For REST and WebSocket (8084); 0 takes a free one", "PORT"},
      {"mqtt-port", 0, 0, G_OPTION_ARG_INT, &options->mqtt_port,
       "For MQTT over TCP (1883, or 8883 with --tls)", "PORT"},
      {"state-dir", 0, 0, G_OPTION_ARG_FILENAME, &options->state_dir,
       "For its secrets (~/.local/state/push-relay-broker)", "FOLDER"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "When ready, print one line of JSON"},
      {"verbose", 'v', 0, G_OPTION_ARG_NONE, &options->verbose, "Log connections and packets"},
      {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version"},
      G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);

  g_option_context_set_summary (context,
                                "A local stand-in for Appwrite Push, to develop and test against.\n"
                                "Run it without options: it prints what to do next.");
  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;
  fill_in_defaults (options);

  const char *problem = argc > 1 ? "Only options are taken" : check_options (options);
  if (problem != NULL)
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, problem);
  return problem == NULL;
}

static gboolean
on_signal (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_CONTINUE;
}

static void
announce_and_run (const BrokerListener *listener, const Options *options)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  guint interrupt = g_unix_signal_add (SIGINT, on_signal, loop);
  guint terminate = g_unix_signal_add (SIGTERM, on_signal, loop);

  if (options->json)
    broker_print_json (listener);
  else
    broker_print_welcome (listener);
  g_main_loop_run (loop);
  g_source_remove (interrupt);
  g_source_remove (terminate);
}

/* Few need this port, and a Mosquitto that has it should not keep the broker from starting. */
static guint16
choose_mqtt_port (const Options *options, GInetAddress *address)
{
  if (options->mqtt_port != DEFAULT_PORT)
    return (guint16) options->mqtt_port;

  guint16 usual = options->tls ? 8883 : 1883;
  BrokerPort probe = {g_inet_socket_address_new (address, usual)};
  gboolean available = broker_port_pause (&probe, NULL);
  broker_port_clear (&probe);
  return available ? usual : 0;
}

static void
add_topics (BrokerProject *project, GStrv ids, gboolean must_join)
{
  static const char *const nobody[] = {NULL};

  for (gsize i = 0; ids != NULL && ids[i] != NULL; i++)
    broker_topic_offer (broker_project_ensure_topic (project, ids[i]), 1, must_join ? nobody : NULL,
                        TRUE);
}

static gboolean
serve (const Options *options, GError **error)
{
  BrokerFolder *folder = broker_folder_open (options->state_dir, error);
  if (folder == NULL)
    return FALSE;

  g_autoptr (Broker) broker = broker_new (folder, options->project);
  broker->tls = options->tls;
  broker->settings.replay_depth = (guint) options->replay_depth;
  add_topics (broker->project, options->topics, FALSE);
  add_topics (broker->project, options->joinable_topics, TRUE);

  g_autoptr (GTlsCertificate) certificate =
      options->tls ? broker_certificate_load (folder, options->address, error) : NULL;
  if ((options->tls && certificate == NULL) || !broker_load_targets (broker, error) ||
      !broker_add_ready_user (broker, options->phone, error))
    return FALSE;

  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (options->address);
  g_autoptr (BrokerListener) listener = broker_listener_new (
      broker, address, certificate, (guint16) options->port, choose_mqtt_port (options, address));
  g_autoptr (BrokerControl) control = broker_control_new (listener, error);
  if (control == NULL || !broker_listener_start (listener, error))
    return FALSE;
  announce_and_run (listener, options);
  broker_save_targets (broker);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_auto (Options) options = {
      .port = 8084, .mqtt_port = DEFAULT_PORT, .replay_depth = APPWRITE_REPLAY_DEPTH};
  g_autoptr (GError) error = NULL;

  setlocale (LC_CTYPE, "");
  /* This is what keeps other users from the control socket. */
  umask (S_IRWXG | S_IRWXO);
  g_log_writer_default_set_use_stderr (TRUE);

  if (!parse_options (&options, argc, argv, &error)) {
    g_printerr ("push-relay-broker: %s. See --help.\n", error->message);
    return EXIT_USAGE;
  }
  if (options.version) {
    g_print ("push-relay-broker " PACKAGE_VERSION "\n");
    return EXIT_SUCCESS;
  }
  if (options.verbose)
    g_setenv ("G_MESSAGES_DEBUG", G_LOG_DOMAIN, TRUE);
  if (!serve (&options, &error)) {
    g_printerr ("push-relay-broker: %s\n", error->message);
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
