/* Runs the main loop, and leaves the bus in such a way that no call is lost. */
#include "config.h"

#include "lifetime.h"

#include "push-relay-error.h"
#include "util/systemd.h"

#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

/* Proxies call the unique name, and need a moment to learn that it no longer serves. */
#define DRAIN_MS 250
/* A Subscribe, or a Receive with the default time-out, ends within 20 s. */
#define FINISH_MS 21000
/* systemd gives up on a unit that starts over 5 times in 10 s, and its callers learn nothing. */
#define SERVICE_REFUSAL_MS 2500
#define PRIMARY_OWNER 1

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct {
  GDBusConnection *bus;
  const char *name;
  RelayWorkFunc get_work;
  gpointer user_data;
  gboolean stopped;
} Lifetime;

/* A timer that only wakes the loop: its id is 0 again once it has fired. */
static void
on_timer (gpointer id)
{
  *(guint *) id = 0;
}

static void
start_timer (guint *id, guint milliseconds)
{
  *id = g_timeout_add_once (milliseconds, on_timer, id);
}

static gboolean
on_stop_signal (gpointer data)
{
  ((Lifetime *) data)->stopped = TRUE;
  return G_SOURCE_CONTINUE;
}

static gboolean
must_stop (Lifetime *self)
{
  return self->stopped || g_dbus_connection_is_closed (self->bus);
}

static RelayWork
work (Lifetime *self)
{
  return self->get_work (self->user_data);
}

static GVariant *
call_bus (GDBusConnection *bus, const char *method, GVariant *arguments, GError **error)
{
  return g_dbus_connection_call_sync (bus, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                                      "org.freedesktop.DBus", method, arguments, NULL,
                                      G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
}

static gboolean
fail_as_second (GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BUSY,
                       _ ("Another push-relayd is already running in this session."));
  return FALSE;
}

gboolean
relay_lifetime_check_name (GDBusConnection *bus, const char *name, GError **error)
{
  g_autoptr (GVariant) owner = call_bus (bus, "GetNameOwner", g_variant_new ("(s)", name), NULL);

  return owner == NULL || fail_as_second (error);
}

static gboolean
take_name (Lifetime *self, GError **error)
{
  GVariant *arguments = g_variant_new ("(su)", self->name, G_BUS_NAME_OWNER_FLAGS_DO_NOT_QUEUE);
  g_autoptr (GVariant) reply = call_bus (self->bus, "RequestName", arguments, error);
  guint32 answer = 0;

  if (reply == NULL)
    return FALSE;
  g_variant_get (reply, "(u)", &answer);
  return answer == PRIMARY_OWNER || fail_as_second (error);
}

/* Every call that the bus sent us under the name comes before its answer to this. Later ones start
 * a successor, which waits for the state folder's lock. */
static void
release_name (Lifetime *self)
{
  GVariant *reply = call_bus (self->bus, "ReleaseName", g_variant_new ("(s)", self->name), NULL);

  g_clear_pointer (&reply, g_variant_unref);
}

/* Looking after each turn, and not on a timer, costs a waiting daemon no wake-up. */
static void
serve (Lifetime *self, int idle_seconds)
{
  gboolean idle = FALSE;
  guint timer = 0;

  while (!must_stop (self)) {
    gboolean was_idle = idle;

    idle = idle_seconds != RELAY_NEVER_IDLE && work (self) == RELAY_WORK_NONE;
    if (!idle)
      g_clear_handle_id (&timer, g_source_remove);
    else if (!was_idle)
      start_timer (&timer, idle_seconds * 1000U);
    else if (timer == 0)
      break;
    g_main_context_iteration (NULL, TRUE);
  }
  g_clear_handle_id (&timer, g_source_remove);
}

static void
run_for (guint milliseconds)
{
  guint timer = 0;

  start_timer (&timer, milliseconds);
  while (timer != 0)
    g_main_context_iteration (NULL, TRUE);
}

/* For systemd a service that has released its name is stopping, and its SIGTERM is on the way. So
 * we cannot stay: we finish the calls, and have a successor started for the rest. */
static void
hand_over (Lifetime *self)
{
  guint timer = 0;

  start_timer (&timer, FINISH_MS);
  while (timer != 0 && work (self) == RELAY_WORK_UNFINISHED &&
         !g_dbus_connection_is_closed (self->bus))
    g_main_context_iteration (NULL, TRUE);
  g_clear_handle_id (&timer, g_source_remove);

  if (work (self) != RELAY_WORK_NONE)
    g_dbus_connection_call (self->bus, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                            "org.freedesktop.DBus", "StartServiceByName",
                            g_variant_new ("(su)", self->name, 0), NULL, G_DBUS_CALL_FLAGS_NONE, -1,
                            NULL, NULL, NULL);
}

/* Returns FALSE if a last call made work that keeps this process. */
static gboolean
leave (Lifetime *self)
{
  g_debug ("Nothing to do; left the bus");
  run_for (DRAIN_MS);
  if (work (self) == RELAY_WORK_NONE)
    return TRUE;
  if (!relay_is_systemd_service ())
    return must_stop (self);
  hand_over (self);
  return TRUE;
}

gboolean
relay_lifetime_run (GDBusConnection *bus, const char *name, int idle_seconds,
                    RelayWorkFunc get_work, gpointer user_data, GError **error)
{
  Lifetime self = {bus, name, get_work, user_data, FALSE};
  guint handlers[G_N_ELEMENTS (stop_signals)];
  gboolean named = FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (stop_signals); i++)
    handlers[i] = g_unix_signal_add (stop_signals[i], on_stop_signal, &self);

  while ((named = take_name (&self, error))) {
    g_debug ("Serving as %s", name);
    serve (&self, idle_seconds);
    release_name (&self);
    if (must_stop (&self) || leave (&self))
      break;
  }

  /* A signal that comes during the clean-up must not cut it short. GLib would restore the default.
   */
  for (guint i = 0; i < G_N_ELEMENTS (stop_signals); i++) {
    g_source_remove (handlers[i]);
    (void) signal (stop_signals[i], SIG_IGN);
  }
  return named;
}

/* Runs on GDBus's thread. */
static GDBusMessage *
refuse_call (GDBusConnection *bus, GDBusMessage *message, gboolean incoming, gpointer data)
{
  const GError *error = data;
  g_autofree char *name = NULL;
  g_autoptr (GDBusMessage) reply = NULL;

  if (!incoming || g_dbus_message_get_message_type (message) != G_DBUS_MESSAGE_TYPE_METHOD_CALL)
    return message;
  name = g_dbus_error_encode_gerror (error);
  reply = g_dbus_message_new_method_error_literal (message, name, error->message);
  g_dbus_connection_send_message (bus, reply, G_DBUS_SEND_MESSAGE_FLAGS_NONE, NULL, NULL);
  g_object_unref (message);
  return NULL;
}

void
relay_lifetime_refuse (GDBusConnection *bus, const char *name, const GError *cause)
{
  Lifetime self = {.bus = bus, .name = name};
  g_autofree char *text = g_utf8_make_valid (cause->message, -1);
  GError *error = g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                               _ ("Push Relay cannot start. %s"), text);
  guint filter =
      g_dbus_connection_add_filter (bus, refuse_call, error, (GDestroyNotify) g_error_free);

  if (take_name (&self, NULL)) {
    if (relay_is_systemd_service ())
      run_for (SERVICE_REFUSAL_MS);
    release_name (&self);
    run_for (DRAIN_MS);
  }
  g_dbus_connection_remove_filter (bus, filter);
}
