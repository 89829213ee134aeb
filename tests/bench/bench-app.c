/* An ordinary app for the benchmark. Times are monotonic microseconds.
 *
 * app receive ID EVERY SKIP
 *   Leaves SKIP messages in its inbox, then receives and acknowledges for ever, with the default
 *   limit. Prints a line when it starts on that, and after each EVERY.
 * app library ID EVERY
 *   The same through libpush-relay, with a handler for "message".
 * app status ID
 *   Calls GetStatus every 2 ms, and prints when and how long each took. */
#include <push-relay.h>
#include <stdio.h>
#include <stdlib.h>

#define NAME "org.pushrelay.Relay1"

typedef struct {
  GDBusConnection *bus;
  const char *id;
  guint64 after;
  guint64 every;
  guint64 count;
  gint64 received;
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
            g_variant_new_parsed ("(%s, {'after': <%t>, 'timeout': <-1>})", self->id, self->after));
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
keep_receiving (App *self, guint64 skip)
{
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (guint64));

  while (ids->len < skip)
    receive (self, ids);
  report (g_get_monotonic_time ());

  for (;;) {
    receive (self, g_array_set_size (ids, 0));
    gint64 received = g_get_monotonic_time ();
    acknowledge (self, ids);
    for (self->count += ids->len; self->count >= self->every; self->count -= self->every)
      report (received);
  }
}

static void
on_flushed (GObject *client, GAsyncResult *result, gpointer data)
{
  const App *self = data;

  g_assert_true (push_relay_client_flush_finish (PUSH_RELAY_CLIENT (client), result, NULL));
  report (self->received);
}

typedef struct {
  App *app;
  PushRelayClient *client;
} Listener;

/* Not in the handler, whose message is acknowledged only once it has returned. */
static void
flush (gpointer data)
{
  const Listener *self = data;

  push_relay_client_flush (self->client, NULL, on_flushed, self->app);
}

static void
on_message (Listener *self, PushRelayMessage *message)
{
  g_assert_true (push_relay_message_get_text (message)[0] == '{');
  if (++self->app->count % self->app->every == 0) {
    self->app->received = g_get_monotonic_time ();
    g_idle_add_once (flush, self);
  }
}

G_NORETURN static void
keep_listening (App *app)
{
  Listener self = {app, push_relay_client_new (app->id, NULL)};

  g_signal_connect_swapped (self.client, "message", G_CALLBACK (on_message), &self);
  push_relay_client_start_receiving (self.client);
  report (g_get_monotonic_time ());
  for (;;)
    g_main_context_iteration (NULL, TRUE);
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
  App app = {g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL), argc > 2 ? argv[2] : NULL,
             .every = argc > 3 ? g_ascii_strtoull (argv[3], NULL, 10) : 0};

  g_assert_nonnull (app.bus);
  setvbuf (stdout, NULL, _IOLBF, 0);
  if (argc == 5 && g_str_equal (argv[1], "receive"))
    keep_receiving (&app, g_ascii_strtoull (argv[4], NULL, 10));
  if (argc == 4 && g_str_equal (argv[1], "library"))
    keep_listening (&app);
  if (argc == 3 && g_str_equal (argv[1], "status"))
    keep_asking (&app);
  g_printerr ("Usage: app receive ID EVERY SKIP | app library ID EVERY | app status ID\n");
  return 2;
}
