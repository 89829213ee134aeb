/* The order of answers about callers, and callers that leave or end too early. */
#include "bus/callers.h"

#include "push-relay-error.h"
#include "util/bus.h"

#include <gio/gunixfdlist.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

static const char *bus_address;

typedef struct {
  GDBusConnection *bus;
  GDBusConnection *peer;
  char *sender;
  RelayCallers *callers;
  GString *events;
} Fixture;

typedef struct {
  Fixture *fixture;
  char name;
} Question;

static GDBusConnection *
connect_to_bus (void)
{
  return g_dbus_connection_new_for_address_sync (bus_address,
                                                 G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                     G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                                 NULL, NULL, NULL);
}

static void
on_left (const char *sender, gpointer data)
{
  Fixture *f = data;

  g_assert_cmpstr (sender, ==, f->sender);
  g_string_append_c (f->events, '.');
}

static void ask (Fixture *f, char name);

/* Notes the question's name, as a capital if it was refused. The answer to "r" asks "z". */
static void
on_answer (const RelaySandbox *sandbox, const GError *error, gpointer data)
{
  g_autofree Question *question = data;

  g_assert_null (sandbox->app_id);
  if (error != NULL)
    g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_ACCESS_DENIED);
  g_string_append_c (question->fixture->events,
                     error != NULL ? g_ascii_toupper (question->name) : question->name);
  if (question->name == 'r')
    ask (question->fixture, 'z');
}

static void
ask (Fixture *f, char name)
{
  Question question = {f, name};

  relay_callers_identify (f->callers, f->sender, on_answer, g_memdup2 (&question, sizeof question));
}

static void
expect (Fixture *f, const char *events)
{
  while (f->events->len < strlen (events))
    g_main_context_iteration (NULL, TRUE);
  g_assert_cmpstr (f->events->str, ==, events);
}

static gboolean
ask_bus_about_sender (Fixture *f)
{
  g_autoptr (GVariant) owner =
      g_dbus_connection_call_sync (f->bus, RELAY_DBUS, "GetNameOwner",
                                   g_variant_new ("(s)", f->sender), NULL, 0, G_MAXINT, NULL, NULL);

  return owner != NULL;
}

/* Runs no callback. */
static void
leave (Fixture *f)
{
  g_assert_true (g_dbus_connection_close_sync (f->peer, NULL, NULL));
  while (ask_bus_about_sender (f))
    continue;
}

static void
set_up (Fixture *f, gconstpointer unused)
{
  f->bus = connect_to_bus ();
  f->peer = connect_to_bus ();
  f->sender = g_strdup (g_dbus_connection_get_unique_name (f->peer));
  f->callers = relay_callers_new (f->bus, on_left, f);
  f->events = g_string_new (NULL);
}

static void
tear_down (Fixture *f, gconstpointer unused)
{
  g_clear_pointer (&f->callers, relay_callers_free);
  g_dbus_connection_close_sync (f->bus, NULL, NULL);
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  g_object_unref (f->bus);
  g_object_unref (f->peer);
  g_string_free (f->events, TRUE);
  g_free (f->sender);
}

static void
test_order (Fixture *f, gconstpointer unused)
{
  ask (f, 'a');
  ask (f, 'r');
  ask (f, 'b');
  g_assert_cmpstr (f->events->str, ==, "");
  expect (f, "arbz");
  ask (f, 'c');
  g_assert_cmpstr (f->events->str, ==, "arbzc");
  leave (f);
  expect (f, "arbzc.");
}

static void
test_gone_before (Fixture *f, gconstpointer unused)
{
  leave (f);
  ask (f, 'a');
  ask (f, 'b');
  expect (f, "AB.");
}

/* The bus has named a pid, and that is a live process outside any sandbox: just as after reuse. */
static void
test_gone_during (Fixture *f, gconstpointer unused)
{
  ask (f, 'a');
  g_assert_true (ask_bus_about_sender (f));
  leave (f);
  expect (f, "A.");
}

/* Adds what newer buses send. An eventfd stands in for the pidfd: readable once `ended`. */
static GDBusMessage *
add_process_fd (GDBusConnection *bus, GDBusMessage *message, gboolean incoming, gpointer ended)
{
  g_autoptr (GUnixFDList) fds = NULL;
  GDBusMessage *copy = NULL;
  int fd = -1;

  if (!g_str_equal (g_dbus_message_get_signature (message), "a{sv}"))
    return message;
  fd = eventfd (GPOINTER_TO_UINT (ended), EFD_CLOEXEC);
  fds = g_unix_fd_list_new_from_array (&fd, 1);
  copy = g_dbus_message_copy (message, NULL);
  g_dbus_message_set_unix_fd_list (copy, fds);
  g_dbus_message_set_body (
      copy, g_variant_new_parsed ("({'ProcessID': <%u>, 'ProcessFD': <@h 0>},)", getpid ()));
  g_object_unref (message);
  return copy;
}

static void
test_pinned_process (Fixture *f, gconstpointer ended)
{
  g_dbus_connection_add_filter (f->bus, add_process_fd, (gpointer) ended, NULL);
  ask (f, 'a');
  expect (f, ended != NULL ? "A" : "a");
}

static void
test_freed_meanwhile (Fixture *f, gconstpointer unused)
{
  ask (f, 'a');
  g_clear_pointer (&f->callers, relay_callers_free);
  g_assert_cmpstr (f->events->str, ==, "A");
}

static void
test_ended_process (void)
{
  const char *argv[] = {"true", NULL};
  RelaySandbox sandbox;
  siginfo_t status;
  GPid pid = 0;

  g_assert_true (g_spawn_async (NULL, (char **) argv, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid,
                                NULL));
  g_assert_no_errno (waitid (P_PID, pid, &status, WEXITED | WNOWAIT));
  g_assert_false (relay_flatpak_identify (pid, &sandbox, NULL));
  g_assert_no_errno (waitid (P_PID, pid, &status, WEXITED));
}

int
main (int argc, char **argv)
{
  g_autoptr (GTestDBus) bus = NULL;
  int status = 0;

  g_test_init (&argc, &argv, NULL);
  bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  g_test_dbus_up (bus);
  bus_address = g_test_dbus_get_bus_address (bus);

  g_test_add ("/callers/order", Fixture, NULL, set_up, test_order, tear_down);
  g_test_add ("/callers/gone-before", Fixture, NULL, set_up, test_gone_before, tear_down);
  g_test_add ("/callers/gone-during", Fixture, NULL, set_up, test_gone_during, tear_down);
  g_test_add ("/callers/pinned-alive", Fixture, NULL, set_up, test_pinned_process, tear_down);
  g_test_add ("/callers/pinned-ended", Fixture, GUINT_TO_POINTER (1), set_up, test_pinned_process,
              tear_down);
  g_test_add ("/callers/freed-meanwhile", Fixture, NULL, set_up, test_freed_meanwhile, tear_down);
  g_test_add_func ("/callers/ended-process", test_ended_process);
  status = g_test_run ();
  g_test_dbus_down (bus);
  return status;
}
