/* The monitors, with a made-up network and a private bus in place of the system's. */
#include "monitors.h"

#include "util/bus.h"

#include <gio/gio.h>
#include <signal.h>
#include <sys/prctl.h>

#define LOGIND "org.freedesktop.login1"

enum {
  PROP_AVAILABLE = 1,
  PROP_METERED,
  PROP_CONNECTIVITY
};

static gboolean network_is_up = TRUE;
static GNetworkConnectivity connectivity = G_NETWORK_CONNECTIVITY_PORTAL;
static int changes;
static int resumes;

static void
fill_no_methods (gpointer iface)
{
}

static gboolean
fake_network_start (GInitable *self, GCancellable *cancellable, GError **error)
{
  return TRUE;
}

static void
fill_initable (GInitableIface *iface)
{
  iface->init = fake_network_start;
}

typedef GObject FakeNetwork;
typedef GObjectClass FakeNetworkClass;
GType fake_network_get_type (void);
G_DEFINE_TYPE_WITH_CODE (FakeNetwork, fake_network, G_TYPE_OBJECT,
                         G_IMPLEMENT_INTERFACE (G_TYPE_INITABLE, fill_initable)
                             G_IMPLEMENT_INTERFACE (G_TYPE_NETWORK_MONITOR, fill_no_methods))

static void
fake_network_get_property (GObject *self, guint id, GValue *value, GParamSpec *spec)
{
  if (id == PROP_AVAILABLE)
    g_value_set_boolean (value, network_is_up);
  else if (id == PROP_CONNECTIVITY)
    g_value_set_enum (value, connectivity);
  else
    g_param_value_set_default (spec, value);
}

static void
fake_network_class_init (FakeNetworkClass *class)
{
  class->get_property = fake_network_get_property;
  g_object_class_override_property (class, PROP_AVAILABLE, "network-available");
  g_object_class_override_property (class, PROP_METERED, "network-metered");
  g_object_class_override_property (class, PROP_CONNECTIVITY, "connectivity");
}

static void
fake_network_init (FakeNetwork *self)
{
}

static void
on_changed (gpointer user_data)
{
  changes++;
}

static void
on_resumed (gpointer user_data)
{
  resumes++;
}

static RelayMonitors *
start_monitors (const char *system_bus)
{
  changes = resumes = 0;
  g_setenv ("DBUS_SYSTEM_BUS_ADDRESS", system_bus ? system_bus : "unix:path=/dev/null/none", TRUE);
  return relay_monitors_new (on_changed, on_resumed, NULL);
}

static void
signal_network (gboolean up)
{
  network_is_up = up;
  g_signal_emit_by_name (g_network_monitor_get_default (), "network-changed", up);
}

static void
set_flag (gpointer flag)
{
  *(gboolean *) flag = TRUE;
}

/* Timers fire in order, so this one comes after any that the monitors have set by now. */
static void
outwait_the_monitors (void)
{
  gboolean done = FALSE;

  g_timeout_add_once (600, set_flag, &done);
  while (!done)
    g_main_context_iteration (NULL, TRUE);
}

static void
test_network (void)
{
  RelayMonitors *monitors = start_monitors (NULL);

  signal_network (TRUE);
  outwait_the_monitors ();
  g_assert_cmpint (changes, ==, 0);

  signal_network (FALSE);
  signal_network (TRUE);
  g_assert_cmpint (changes, ==, 0);
  outwait_the_monitors ();
  g_assert_cmpint (changes, ==, 1);

  signal_network (FALSE);
  relay_monitors_free (monitors);
  signal_network (TRUE);
  outwait_the_monitors ();
  g_assert_cmpint (changes, ==, 1);
}

static void
test_end_of_a_captive_portal (void)
{
  g_autoptr (RelayMonitors) monitors = start_monitors (NULL);

  connectivity = G_NETWORK_CONNECTIVITY_FULL;
  g_object_notify (G_OBJECT (g_network_monitor_get_default ()), "connectivity");
  outwait_the_monitors ();
  g_assert_cmpint (changes, ==, 1);
}

/* As GLib 2.90 does without NetworkManager. */
static void
test_monitor_that_starts_as_offline (void)
{
  network_is_up = FALSE;
  connectivity = G_NETWORK_CONNECTIVITY_LOCAL;
  g_autoptr (RelayMonitors) monitors = start_monitors (NULL);

  connectivity = G_NETWORK_CONNECTIVITY_FULL;
  signal_network (TRUE);
  outwait_the_monitors ();
  g_assert_cmpint (changes, ==, 0);

  signal_network (FALSE);
  signal_network (TRUE);
  outwait_the_monitors ();
  g_assert_cmpint (changes, ==, 1);
}

static void
test_flapping_does_not_put_it_off (void)
{
  g_autoptr (RelayMonitors) monitors = start_monitors (NULL);

  while (changes == 0) {
    signal_network (!network_is_up);
    g_main_context_iteration (NULL, FALSE);
    g_usleep (20 * G_TIME_SPAN_MILLISECOND);
  }
  network_is_up = TRUE;
  g_assert_cmpint (changes, ==, 1);
}

static void
call_bus (GDBusConnection *connection, const char *method, GVariant *parameters)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_sync (connection, RELAY_DBUS, method, parameters, NULL,
                                   G_DBUS_CALL_FLAGS_NONE, G_MAXINT, NULL, NULL);

  g_assert_nonnull (reply);
}

/* Returns once `listener` has handled the signal, if it got it. */
static void
announce (GDBusConnection *sender, GDBusConnection *listener, GVariant *parameters)
{
  call_bus (listener, "GetId", NULL);
  g_dbus_connection_emit_signal (sender, NULL, "/org/freedesktop/login1", LOGIND ".Manager",
                                 "PrepareForSleep", parameters, NULL);
  call_bus (sender, "GetId", NULL);
  call_bus (listener, "GetId", NULL);
  while (g_main_context_iteration (NULL, FALSE))
    continue;
}

static void
die_with_parent (gpointer user_data)
{
  prctl (PR_SET_PDEATHSIG, SIGKILL);
}

/* Not GTestDBus, which forks: LeakSanitizer would report the other threads' memory in the copy. */
static GSubprocess *
start_bus (char **address)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);

  g_subprocess_launcher_set_child_setup (launcher, die_with_parent, NULL, NULL);
  GSubprocess *bus = g_subprocess_launcher_spawn (launcher, NULL, "dbus-daemon", "--session",
                                                  "--nofork", "--print-address", NULL);
  g_assert_nonnull (bus);

  g_autoptr (GDataInputStream) output =
      g_data_input_stream_new (g_subprocess_get_stdout_pipe (bus));
  *address = g_data_input_stream_read_line (output, NULL, NULL, NULL);
  g_assert_nonnull (*address);
  return bus;
}

static void
test_sleep (void)
{
  g_autofree char *address = NULL;
  g_autoptr (GSubprocess) bus = start_bus (&address);
  g_autoptr (RelayMonitors) monitors = start_monitors (address);
  g_autoptr (GDBusConnection) ours = g_bus_get_sync (G_BUS_TYPE_SYSTEM, NULL, NULL);
  g_autoptr (GDBusConnection) logind =
      g_dbus_connection_new_for_address_sync (address,
                                              G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                  G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                              NULL, NULL, NULL);

  /* The monitors have the bus. */
  while (g_dbus_connection_get_exit_on_close (ours))
    g_main_context_iteration (NULL, TRUE);

  announce (logind, ours, g_variant_new ("(b)", FALSE));
  call_bus (logind, "RequestName", g_variant_new ("(su)", LOGIND, 0));
  announce (logind, ours, g_variant_new ("(b)", TRUE));
  announce (logind, ours, g_variant_new ("(s)", "odd"));
  g_assert_cmpint (resumes, ==, 0);
  announce (logind, ours, g_variant_new ("(b)", FALSE));
  g_assert_cmpint (resumes, ==, 1);

  g_subprocess_send_signal (bus, SIGTERM);
  while (!g_dbus_connection_is_closed (ours))
    g_main_context_iteration (NULL, TRUE);
  signal_network (!network_is_up);
  outwait_the_monitors ();
  g_assert_cmpint (changes, ==, 1);
}

int
main (int argc, char **argv)
{
  g_io_extension_point_register (G_NETWORK_MONITOR_EXTENSION_POINT_NAME);
  g_io_extension_point_implement (G_NETWORK_MONITOR_EXTENSION_POINT_NAME, fake_network_get_type (),
                                  "fake", 0);
  g_setenv ("GIO_USE_NETWORK_MONITOR", "fake", TRUE);

  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/monitors/network", test_network);
  g_test_add_func ("/monitors/end-of-a-captive-portal", test_end_of_a_captive_portal);
  g_test_add_func ("/monitors/starts-as-offline", test_monitor_that_starts_as_offline);
  g_test_add_func ("/monitors/flapping", test_flapping_does_not_put_it_off);
  g_test_add_func ("/monitors/sleep", test_sleep);
  return g_test_run ();
}
