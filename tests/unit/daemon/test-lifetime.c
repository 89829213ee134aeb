/* Leaving the bus when idle, and a call that arrives at the last moment. */
#include "lifetime.h"

#include "util/bus.h"

#include <signal.h>
#include <unistd.h>

#define NAME "org.example.Idler"

typedef struct {
  GDBusConnection *bus;
  RelayWork work;
  guint releases;
  gboolean owned;
  gboolean finished;
  gint successors;
} Fixture;

static gboolean
owns_name (Fixture *f)
{
  g_autoptr (GVariant) owner =
      g_dbus_connection_call_sync (f->bus, RELAY_DBUS, "GetNameOwner", g_variant_new ("(s)", NAME),
                                   NULL, 0, G_MAXINT, NULL, NULL);

  return owner != NULL;
}

static void
finish_call (gpointer data)
{
  Fixture *f = data;

  f->finished = TRUE;
  f->work = RELAY_WORK_STORED;
}

/* The first release meets a call. If the name is taken back, that call comes to nothing. */
static RelayWork
work_with_straggler (gpointer data)
{
  Fixture *f = data;
  gboolean was_owned = f->owned;

  f->owned = owns_name (f);
  if (was_owned && !f->owned && ++f->releases == 1) {
    f->work = RELAY_WORK_CALLS;
    if (g_getenv ("SYSTEMD_EXEC_PID") != NULL) {
      g_assert_no_errno (raise (SIGTERM));
      g_timeout_add_once (1, finish_call, f);
    }
  } else if (f->owned) {
    f->work = RELAY_WORK_NONE;
  }
  return f->work;
}

static GDBusMessage *
count_successors (GDBusConnection *bus, GDBusMessage *message, gboolean incoming, gpointer data)
{
  if (g_strcmp0 (g_dbus_message_get_member (message), "StartServiceByName") == 0)
    g_atomic_int_inc (&((Fixture *) data)->successors);
  return message;
}

static gboolean
start (gpointer data, GError **error)
{
  return TRUE;
}

static void
run_with_straggler (Fixture *f)
{
  g_autoptr (GTestDBus) private_bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  g_autoptr (GError) error = NULL;

  g_test_dbus_up (private_bus);
  f->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  g_dbus_connection_add_filter (f->bus, count_successors, f, NULL);
  relay_lifetime_run (f->bus, NAME, 0, start, work_with_straggler, f, &error);
  g_assert_no_error (error);
  g_assert_false (owns_name (f));
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  g_object_unref (f->bus);
  g_test_dbus_down (private_bus);
}

static void
test_takes_the_name_back (void)
{
  Fixture f = {0};

  g_unsetenv ("SYSTEMD_EXEC_PID");
  run_with_straggler (&f);
  g_assert_cmpuint (f.releases, ==, 2);
  g_assert_cmpint (f.successors, ==, 0);
}

static void
test_hands_over_under_systemd (void)
{
  g_autofree char *pid = g_strdup_printf ("%d", getpid ());
  Fixture f = {0};

  g_setenv ("SYSTEMD_EXEC_PID", pid, TRUE);
  run_with_straggler (&f);
  g_assert_cmpuint (f.releases, ==, 1);
  g_assert_true (f.finished);
  g_assert_cmpint (f.successors, ==, 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/lifetime/takes-the-name-back", test_takes_the_name_back);
  g_test_add_func ("/lifetime/hands-over-under-systemd", test_hands_over_under_systemd);
  return g_test_run ();
}
