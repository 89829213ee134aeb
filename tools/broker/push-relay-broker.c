/* push-relay-broker: options, wiring and signals. */
#include "config.h"

#include "appwrite/broker-limits.h"
#include "certificate.h"
#include "control.h"
#include "listener.h"
#include "saved-targets.h"
#include "welcome.h"

#include <glib-unix.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/stat.h>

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
