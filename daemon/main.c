/* push-relayd: options, wiring and signals. */
#include "config.h"

#include "bus/service.h"
#include "desktop/desktop.h"
#include "host/clock.h"
#include "host/config.h"
#include "host/state.h"
#include "net/dialer.h"
#include "net/monitors.h"
#include "store/open.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <locale.h>

#define EXIT_USAGE 2

typedef struct {
  RelayConfig config;
  RelayStateFolder *state;
  GDBusConnection *bus;
  RelayWorld world;
  RelayService *service;
  RelayMonitors *monitors;
  GMainLoop *loop;
  gboolean had_name;
  int status;
} Daemon;

static void
on_vault_changed (gpointer user_data)
{
  relay_vault_changed (relay_service_get_relay (((Daemon *) user_data)->service));
}

static void
on_notification_opened (const char *app, const RelayMessage *message, gpointer user_data)
{
  relay_notification_opened (relay_service_get_relay (((Daemon *) user_data)->service), app,
                             message);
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

static gboolean
start (Daemon *self, GError **error)
{
  RelayWorld *world = &self->world;
  const char *folder;

  if (!relay_config_load (&self->config, error))
    return FALSE;
  world->dialer = relay_net_dialer_new (self->config.ca_file, error);
  if (world->dialer == NULL)
    return FALSE;
  self->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, error);
  if (self->bus == NULL)
    return FALSE;
  g_dbus_connection_set_exit_on_close (self->bus, FALSE);
  self->state = relay_state_folder_open (error);
  if (self->state == NULL)
    return FALSE;
  folder = relay_state_folder_get_path (self->state);
  world->store = relay_store_open (folder, error);
  if (world->store == NULL)
    return FALSE;

  world->clock = relay_system_clock_get ();
  world->install_id = relay_state_folder_get_install_id (self->state);
  world->keep_alive = self->config.keep_alive;
  world->vault =
      relay_vault_new (self->config.credential_store, folder, self->bus, on_vault_changed, self);
  world->desktop = relay_desktop_new (self->bus, world->store, world->clock, self->config.ca_file,
                                      on_notification_opened, self);
  self->service = relay_service_new (self->bus, world, error);
  if (self->service == NULL)
    return FALSE;
  self->monitors =
      relay_monitors_new (on_network_changed, on_resumed, relay_service_get_relay (self->service));
  return TRUE;
}

static void
stop (Daemon *self)
{
  g_clear_pointer (&self->monitors, relay_monitors_free);
  g_clear_pointer (&self->service, relay_service_free);
  g_clear_pointer (&self->world.desktop, relay_desktop_free);
  g_clear_pointer (&self->world.vault, relay_vault_free);
  g_clear_pointer (&self->world.store, relay_store_free);
  g_clear_pointer (&self->world.dialer, relay_net_dialer_free);
  g_clear_pointer (&self->state, relay_state_folder_free);
  if (self->bus != NULL)
    g_dbus_connection_flush_sync (self->bus, NULL, NULL);
  g_clear_object (&self->bus);
  relay_config_clear (&self->config);
}

static void
on_name_acquired (GDBusConnection *bus, const char *name, gpointer user_data)
{
  ((Daemon *) user_data)->had_name = TRUE;
  g_debug ("Serving as %s", name);
}

/* Once the name was ours, this means that the bus has gone: the person has logged out. */
static void
on_name_lost (GDBusConnection *bus, const char *name, gpointer user_data)
{
  Daemon *self = user_data;

  if (!self->had_name) {
    g_printerr ("%s: %s\n", g_get_prgname (), _("Another push-relayd already serves this bus."));
    self->status = EXIT_FAILURE;
  }
  g_main_loop_quit (self->loop);
}

static gboolean
on_stop_signal (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_CONTINUE;
}

static int
run (void)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GError) error = NULL;
  Daemon self = {.loop = loop};
  guint on_term = g_unix_signal_add (SIGTERM, on_stop_signal, loop);
  guint on_interrupt = g_unix_signal_add (SIGINT, on_stop_signal, loop);

  /* A write past the file size limit then fails like one to a full disk. */
  (void) signal (SIGXFSZ, SIG_IGN);

  if (start (&self, &error)) {
    guint owner =
        g_bus_own_name_on_connection (self.bus, RELAY_BUS_NAME, G_BUS_NAME_OWNER_FLAGS_DO_NOT_QUEUE,
                                      on_name_acquired, on_name_lost, &self, NULL);

    g_main_loop_run (loop);
    g_bus_unown_name (owner);
  } else {
    g_printerr ("%s: %s\n", g_get_prgname (), error->message);
    self.status = EXIT_FAILURE;
  }

  stop (&self);
  g_source_remove (on_term);
  g_source_remove (on_interrupt);
  return self.status;
}

int
main (int argc, char **argv)
{
  gboolean verbose = FALSE;
  gboolean version = FALSE;
  const GOptionEntry entries[] = {
      {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose,
       N_("Log each connection and change of state"), NULL},
       {"version", 0, 0, G_OPTION_ARG_NONE, &version, N_("Print the version and exit"), NULL},
        {NULL},
      };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) error = NULL;

  (void) setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  g_option_context_set_summary (
      context,
      _("Keeps the push connections of this desktop’s apps, and shows their notifications."));
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  if (g_option_context_parse (context, &argc, &argv, &error) && argc > 1)
    g_set_error (&error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                 _("Unexpected argument “%s”"), argv[1]);
  if (error != NULL) {
    g_printerr ("%s: %s\n", g_get_prgname (), error->message);
    return EXIT_USAGE;
  }
  if (version) {
    g_print ("push-relayd %s\n", PACKAGE_VERSION);
    return EXIT_SUCCESS;
  }

  g_log_writer_default_set_use_stderr (TRUE);
  g_log_set_debug_enabled (verbose);
  return run ();
}
