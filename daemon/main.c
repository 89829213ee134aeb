/* push-relayd: the command line, and the wiring of the modules. */
#include "config.h"

#include "bus/callers.h"
#include "bus/service.h"
#include "config/live-config.h"
#include "heap.h"
#include "install.h"
#include "lifetime.h"
#include "monitors.h"
#include "net/connector.h"
#include "notifications/notifier.h"
#include "secrets/secrets.h"
#include "state-folder.h"
#include "store/open.h"
#include "system-clock.h"
#include "util/log.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <signal.h>

#define EXIT_USAGE 2
#define MAX_IDLE_SECONDS 86400

typedef struct {
  gboolean verbose;
  gboolean version;
  gboolean install;
  gboolean uninstall;
  int idle_seconds;
} Options;

typedef struct {
  RelayLiveConfig *config;
  RelayStateFolder *state;
  GDBusConnection *bus;
  RelayContext context;
  RelayService *service;
  RelayMonitors *monitors;
  guint trimmer;
} Daemon;

static void
on_secrets_changed (gpointer user_data)
{
  relay_secrets_changed (relay_service_get_relay (((Daemon *) user_data)->service));
}

static void
on_config_error (const char *message, gpointer user_data)
{
  RelayDesktop *desktop = ((Daemon *) user_data)->context.desktop;

  if (desktop != NULL)
    desktop->set_notice (desktop, "config", _ ("Push Relay is ignoring a setting"), message);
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

  if (relay_service_is_busy (self->service))
    return RELAY_WORK_CALLS;
  if (relay_secret_store_is_busy (self->context.secrets))
    return RELAY_WORK_WRITES;
  if (!relay_is_idle (relay_service_get_relay (self->service)) ||
      relay_desktop_is_busy (self->context.desktop))
    return RELAY_WORK_STORED;
  return RELAY_WORK_NONE;
}

static gboolean
start (gpointer user_data, GError **error)
{
  Daemon *self = user_data;
  RelayContext *context = &self->context;
  const char *folder;

  self->state = relay_state_folder_open (error);
  if (self->state == NULL)
    return FALSE;
  self->config = relay_live_config_open (on_config_error, self);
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
  return TRUE;
}

static void
stop (Daemon *self)
{
  g_clear_handle_id (&self->trimmer, g_source_remove);
  g_clear_pointer (&self->monitors, relay_monitors_free);
  g_clear_pointer (&self->service, relay_service_free);
  g_clear_pointer (&self->context.desktop, relay_desktop_free);
  g_clear_pointer (&self->context.secrets, relay_secret_store_free);
  g_clear_pointer (&self->context.store, relay_store_free);
  g_clear_pointer (&self->context.connector, relay_net_connector_free);
  g_clear_pointer (&self->state, relay_state_folder_free);
  g_dbus_connection_flush_sync (self->bus, NULL, NULL);
  g_clear_pointer (&self->config, relay_live_config_free);
}

static int
run (const Options *options, char **argv, GError **error)
{
  g_autoptr (GDBusConnection) bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, error);
  Daemon self = {.bus = bus};
  int status;

  if (options->uninstall) {
    g_clear_error (error);
    return relay_uninstall (bus, error) ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  if (bus == NULL) {
    g_prefix_error (error, _ ("The session bus cannot be reached: %s"), "");
    return EXIT_FAILURE;
  }
  g_dbus_connection_set_exit_on_close (bus, FALSE);
  if (options->install)
    return relay_install (bus, error) ? EXIT_SUCCESS : EXIT_FAILURE;

  relay_install_yield_to_system (bus, argv);
  status = relay_lifetime_run (bus, RELAY_BUS_NAME, options->idle_seconds, start, get_work, &self,
                               error);
  stop (&self);
  return status;
}

static gboolean
read_idle_seconds (const char *option, const char *value, gpointer options, GError **error)
{
  guint64 seconds = 0;

  if (value != NULL &&
      !g_ascii_string_to_unsigned (value, 10, 0, MAX_IDLE_SECONDS, &seconds, error)) {
    g_prefix_error (error, "%s: ", option);
    return FALSE;
  }
  ((Options *) options)->idle_seconds = value != NULL ? (int) seconds : RELAY_DEFAULT_IDLE;
  return TRUE;
}

static gboolean
read_options (Options *options, char **argv, GError **error)
{
  /* clang-format off */
  const GOptionEntry entries[] = {
      {"exit-when-idle", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, read_idle_seconds,
       N_("Exit after this long with nothing to do (default: 60)"), N_("SECONDS")},
      {"install", 0, 0, G_OPTION_ARG_NONE, &options->install,
       N_("Install and start this daemon for the user, unless one as new is there"), NULL},
      {"uninstall", 0, 0, G_OPTION_ARG_NONE, &options->uninstall,
       N_("Remove what --install wrote, and stop the daemon"), NULL},
      {"verbose", 'v', 0, G_OPTION_ARG_NONE, &options->verbose,
       N_("Log each connection, change of state and message’s fate"), NULL},
      {"version", 0, 0, G_OPTION_ARG_NONE, &options->version,
       N_("Print the version and exit"), NULL},
      {NULL},
  };
  /* clang-format on */
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_auto (GStrv) rest = g_strdupv (argv);

  g_option_context_set_summary (
      context,
      _ ("Keeps the push connections of this desktop’s apps, and shows their notifications."));
  g_option_context_set_main_group (context, g_option_group_new (NULL, NULL, NULL, options, NULL));
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  if (!g_option_context_parse_strv (context, &rest, error))
    return FALSE;
  if (rest[1] == NULL && !(options->install && options->uninstall))
    return TRUE;
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("Unexpected argument “%s”"),
               rest[1] != NULL ? rest[1] : "--uninstall");
  return FALSE;
}

/* Before any thread starts. */
static void
set_up_libraries (char **argv)
{
  relay_heap_setup (argv);
  /* In a snap's terminal, libnotify would post through the portal. */
  g_setenv ("NOTIFY_IGNORE_PORTAL", "1", TRUE);
  /* GVfs would cost memory and start its own daemon, though we open only local files. The apps
   * that we start keep it. */
  if (g_getenv ("GIO_USE_VFS") == NULL) {
    g_setenv ("GIO_USE_VFS", "local", TRUE);
    g_vfs_get_default ();
    g_unsetenv ("GIO_USE_VFS");
  }
}

int
main (int argc, char **argv)
{
  Options options = {.idle_seconds = RELAY_NEVER_IDLE};
  g_autoptr (GError) error = NULL;
  int status = EXIT_SUCCESS;

  /* A write past the file size limit then fails like one to a full disk. */
  (void) signal (SIGXFSZ, SIG_IGN);
  (void) setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  if (!read_options (&options, argv, &error)) {
    status = EXIT_USAGE;
  } else if (options.version) {
    g_print ("push-relayd %s\n", PACKAGE_VERSION);
  } else {
    if (!options.install && !options.uninstall)
      set_up_libraries (argv);
    relay_log_setup (options.verbose);
    status = run (&options, argv, &error);
  }
  if (error != NULL) {
    g_dbus_error_strip_remote_error (error);
    g_printerr ("%s: %s\n", g_get_prgname (), error->message);
  }
  return status;
}
