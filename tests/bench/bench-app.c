/* An ordinary GDBus app for the benchmark. Times are monotonic microseconds.
 *
 * app receive ID EVERY SKIP LIMIT
 *   Leaves SKIP messages in its inbox, then receives and acknowledges for ever, LIMIT at a time.
 *   Prints a line when it starts on that, and after each EVERY.
 * app status ID
 *   Calls GetStatus every 2 ms, and prints when and how long each took. */
#include <gio/gio.h>
#include <stdio.h>
#include <stdlib.h>

#define NAME "org.pushrelay.Relay1"

typedef struct {
  GDBusConnection *bus;
  const char *id;
  guint64 limit;
  guint64 after;
} App;

static GVariant *
call (App *self, const char *method, GVariant *parameters)
{
  g_autoptr (GError) error = NULL;
  GVariant *reply = g_dbus_connection_call_sync (
      self->bus, NAME, "/org/pushrelay/Relay1", NAME, method, parameters, NULL,
      G_DBUS_CALL_FLAGS_NO_AUTO_START, G_MAXINT, NULL, &error);

  if (!reply) {
    g_printerr ("%s: %s\n", method, error->message);
    exit (1);
  }
  return reply;
}

/* Appends the ids of the next messages. */
static void
receive (App *self, GArray *ids)
{
  g_autoptr (GVariant) reply =
      call (self, "Receive",
            g_variant_new_parsed ("(%s, {'after': <%t>, 'limit': <%t>, 'timeout': <-1>})", self->id,
                                  self->after, self->limit));
  g_autoptr (GVariant) messages = g_variant_get_child_value (reply, 0);

  for (gsize i = 0; i < g_variant_n_children (messages); i++) {
    const char *text = NULL;

    g_variant_get_child (messages, i, "(t&s&sux@a{sv})", &self->after, NULL, &text, NULL, NULL,
                         NULL);
    g_assert_true (text[0] == '{');
    g_array_append_val (ids, self->after);
  }
}

static void
acknowledge (App *self, GArray *ids)
{
  GVariant *list =
      g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, ids->data, ids->len, sizeof (guint64));

  g_variant_unref (call (self, "Acknowledge", g_variant_new ("(s@at)", self->id, list)));
}

static void
report (gint64 received)
{
  printf ("{\"received\": %" G_GINT64_FORMAT ", \"done\": %" G_GINT64_FORMAT "}\n", received,
          g_get_monotonic_time ());
}

G_NORETURN static void
keep_receiving (App *self, guint64 every, guint64 skip)
{
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (guint64));
  guint64 count = 0;

  while (ids->len < skip)
    receive (self, ids);
  report (g_get_monotonic_time ());

  for (;;) {
    receive (self, g_array_set_size (ids, 0));
    gint64 received = g_get_monotonic_time ();
    acknowledge (self, ids);
    for (count += ids->len; count >= every; count -= every)
      report (received);
  }
}

G_NORETURN static void
keep_asking (App *self)
{
  for (;;) {
    gint64 start = g_get_monotonic_time ();

    g_variant_unref (call (self, "GetStatus", g_variant_new ("(s)", self->id)));
    printf ("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", start, g_get_monotonic_time () - start);
    g_usleep (2000);
  }
}

int
main (int argc, char **argv)
{
  gboolean receives = argc == 6 && g_str_equal (argv[1], "receive");

  if (!receives && !(argc == 3 && g_str_equal (argv[1], "status"))) {
    g_printerr ("Usage: app receive ID EVERY SKIP LIMIT | app status ID\n");
    return 2;
  }

  App app = {g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL), argv[2]};
  g_assert_nonnull (app.bus);
  setvbuf (stdout, NULL, _IOLBF, 0);
  if (!receives)
    keep_asking (&app);
  app.limit = g_ascii_strtoull (argv[5], NULL, 10);
  keep_receiving (&app, g_ascii_strtoull (argv[3], NULL, 10), g_ascii_strtoull (argv[4], NULL, 10));
}
