/* push-relayd: the command line, and the wiring of the modules. */
#include "config.h"

#include "bus/flatpak.h"
#include "bus/service.h"
#include "config/live-config.h"
#include "diagnostics.h"
#include "heap.h"
#include "lifetime.h"
#include "monitors.h"
#include "net/connector.h"
#include "notifications/notifier.h"
#include "secrets/secrets.h"
#include "state-folder.h"
#include "store/open.h"
#include "system-clock.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define DEFAULT_IDLE_SECONDS 60
#define MAX_IDLE_SECONDS 86400

typedef struct {
  gboolean verbose;
  gboolean version;
  int idle_seconds;
} Options;

typedef struct {
  RelayLiveConfig *config;
  RelayStateFolder *state;
  GDBusConnection *bus;
  RelayContext context;
  RelayService *service;
  RelayMonitors *monitors;
  guint diagnostics;
  guint trimmer;
} Daemon;

static void
on_secrets_changed (gpointer user_data)
{
  relay_secrets_changed (relay_service_get_relay (((Daemon *) user_data)->service));
}

static void
on_network_changed (gpointer relay)
{
  relay_network_changed (relay);
}

static void
on_resumed (gpointer relay)
{
  relay_resumed (relay);
}

static void
release_caches (gpointer store)
{
  relay_store_release_memory (store);
}

static RelayWork
get_work (gpointer user_data)
{
  Daemon *self = user_data;

  if (relay_service_is_busy (self->service) || relay_secret_store_is_busy (self->context.secrets))
    return RELAY_WORK_UNFINISHED;
  if (!relay_is_idle (relay_service_get_relay (self->service)) ||
      relay_desktop_is_busy (self->context.desktop))
    return RELAY_WORK_STORED;
  return RELAY_WORK_NONE;
}

static gboolean
connect_to_bus (Daemon *self, GError **error)
{
  g_autoptr (GError) cause = NULL;

  self->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, &cause);
  if (self->bus == NULL) {
    g_set_error (error, cause->domain, cause->code, _ ("The session bus cannot be reached: %s"),
                 cause->message);
    return FALSE;
  }
  g_dbus_connection_set_exit_on_close (self->bus, FALSE);
  return relay_lifetime_check_name (self->bus, RELAY_BUS_NAME, error);
}

static gboolean
start (Daemon *self, GError **error)
{
  RelayContext *context = &self->context;
  const char *folder;

  if (!connect_to_bus (self, error))
    return FALSE;
  self->config = relay_live_config_new (error);
  if (self->config == NULL)
    return FALSE;
  self->state = relay_state_folder_open (error);
  if (self->state == NULL)
    return FALSE;
  folder = relay_state_folder_get_path (self->state);
  context->store = relay_store_open (folder, error);
  if (context->store == NULL)
    return FALSE;

  context->clock = relay_system_clock_get ();
  context->install_id = relay_state_folder_get_install_id (self->state);
  context->connector = relay_net_connector_new_with_config (self->config);
  context->is_data_deleted = relay_flatpak_data_was_deleted;
  context->secrets =
      relay_secret_store_new (self->config, folder, self->bus, on_secrets_changed, self);
  context->desktop =
      relay_notifier_new (self->bus, context->store, context->clock, context->connector);
  self->service = relay_service_new (self->bus, context, error);
  if (self->service == NULL)
    return FALSE;
  self->monitors =
      relay_monitors_new (on_network_changed, on_resumed, relay_service_get_relay (self->service));
  self->trimmer = relay_heap_add_trimmer (release_caches, context->store);
  self->diagnostics = relay_diagnostics_export (self->bus, error);
  return self->diagnostics != 0;
}

static void
stop (Daemon *self)
{
  if (self->diagnostics != 0)
    g_dbus_connection_unregister_object (self->bus, self->diagnostics);
  g_clear_handle_id (&self->trimmer, g_source_remove);
  g_clear_pointer (&self->monitors, relay_monitors_free);
  g_clear_pointer (&self->service, relay_service_free);
  g_clear_pointer (&self->context.desktop, relay_desktop_free);
  g_clear_pointer (&self->context.secrets, relay_secret_store_free);
  g_clear_pointer (&self->context.store, relay_store_free);
  g_clear_pointer (&self->context.connector, relay_net_connector_free);
  g_clear_pointer (&self->state, relay_state_folder_free);
  if (self->bus != NULL)
    g_dbus_connection_flush_sync (self->bus, NULL, NULL);
  g_clear_object (&self->bus);
  g_clear_pointer (&self->config, relay_live_config_free);
}

/* The bus and the login may both start a daemon, and the later one has not failed. */
static gboolean
is_redundant (Daemon *self, const Options *options, const GError *error)
{
  return options->idle_seconds != RELAY_NEVER_IDLE && self->bus != NULL &&
         g_error_matches (error, G_IO_ERROR, G_IO_ERROR_BUSY) &&
         !relay_lifetime_check_name (self->bus, RELAY_BUS_NAME, NULL);
}

/* Until the main loop runs there is nothing to finish. */
static void
on_early_sigterm (int number)
{
  _exit (EXIT_SUCCESS);
}

static int
run (const Options *options)
{
  g_autoptr (GError) error = NULL;
  Daemon self = {0};
  int status = EXIT_SUCCESS;

  (void) signal (SIGTERM, on_early_sigterm);
  /* A write past the file size limit then fails like one to a full disk. */
  (void) signal (SIGXFSZ, SIG_IGN);

  if (start (&self, &error))
    relay_lifetime_run (self.bus, RELAY_BUS_NAME, options->idle_seconds, get_work, &self, &error);
  if (error != NULL && !is_redundant (&self, options, error)) {
    g_printerr ("%s: %s\n", g_get_prgname (), error->message);
    status = EXIT_FAILURE;
    /* The bus gives this option, and may be holding calls for us. */
    if (options->idle_seconds != RELAY_NEVER_IDLE && self.bus != NULL)
      relay_lifetime_refuse (self.bus, RELAY_BUS_NAME, error);
  }
  stop (&self);
  return status;
}

static gboolean
read_idle_seconds (const char *option, const char *value, gpointer options, GError **error)
{
  guint64 seconds = DEFAULT_IDLE_SECONDS;

  if (value != NULL &&
      !g_ascii_string_to_unsigned (value, 10, 0, MAX_IDLE_SECONDS, &seconds, error)) {
    g_prefix_error (error, "%s: ", option);
    return FALSE;
  }
  ((Options *) options)->idle_seconds = (int) seconds;
  return TRUE;
}

static gboolean
read_options (Options *options, int argc, char **argv, GError **error)
{
  /* clang-format off */
  const GOptionEntry entries[] = {
      {"exit-when-idle", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, read_idle_seconds,
       N_("Exit after this long with nothing to do (default: 60)"), N_("SECONDS")},
      {"verbose", 'v', 0, G_OPTION_ARG_NONE, &options->verbose,
       N_("Log each connection and change of state"), NULL},
      {"version", 0, 0, G_OPTION_ARG_NONE, &options->version,
       N_("Print the version and exit"), NULL},
      {NULL},
  };
  /* clang-format on */
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);

  g_option_context_set_summary (
      context,
      _ ("Keeps the push connections of this desktop’s apps, and shows their notifications."));
  g_option_context_set_main_group (context, g_option_group_new (NULL, NULL, NULL, options, NULL));
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;
  if (argc > 1)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("Unexpected argument “%s”"),
                 argv[1]);
  return argc <= 1;
}

int
main (int argc, char **argv)
{
  Options options = {.idle_seconds = RELAY_NEVER_IDLE};
  g_autoptr (GError) error = NULL;

  relay_heap_setup ();
  (void) setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  if (!read_options (&options, argc, argv, &error)) {
    g_printerr ("%s: %s\n", g_get_prgname (), error->message);
    return EXIT_USAGE;
  }
  if (options.version) {
    g_print ("push-relayd %s\n", PACKAGE_VERSION);
    return EXIT_SUCCESS;
  }

  g_log_writer_default_set_use_stderr (TRUE);
  g_log_set_debug_enabled (options.verbose);
  return run (&options);
}
