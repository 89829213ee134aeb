/* Watches the Secret Service's name, and the Locked property of its default collection. */
#include "secrets/service-watcher.h"

#include "util/backoff.h"

#define SERVICE "org.freedesktop.secrets"
#define FIRST_POLL_MS 2000
#define MAX_POLL_MS 60000

struct RelayServiceWatcher {
  GDBusConnection *bus;      /* (owned) */
  GCancellable *cancellable; /* (owned) */
  RelayServiceChanged changed;
  gpointer user_data;
  gboolean running;
  gboolean can_start;
  guint watch;
  guint subscription; /* while an unlock is awaited, as is the timer */
  guint poll_timer;
  gint64 poll_ms;
};

/* Only the bus itself is waited for, once, so that the very first sign-in knows where to go. */
static gboolean
bus_lists_service (GDBusConnection *bus, const char *method)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", method, NULL,
      G_VARIANT_TYPE ("(as)"), G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
  g_autofree const char **names = NULL;

  if (reply == NULL)
    return FALSE;
  g_variant_get (reply, "(^a&s)", &names);
  return g_strv_contains (names, SERVICE);
}

static void
on_locked_read (GObject *bus, GAsyncResult *result, gpointer data)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, NULL);
  g_autoptr (GVariant) unlocked = g_variant_ref_sink (g_variant_new_parsed ("(<false>,)"));
  RelayServiceWatcher *self = data;

  if (reply != NULL && g_variant_equal (reply, unlocked) && self->subscription != 0)
    self->changed (TRUE, self->user_data);
}

static void
check_lock (RelayServiceWatcher *self, const char *name)
{
  if (self->running && self->subscription != 0)
    g_dbus_connection_call (self->bus, name, "/org/freedesktop/secrets/aliases/default",
                            "org.freedesktop.DBus.Properties", "Get",
                            g_variant_new ("(ss)", "org.freedesktop.Secret.Collection", "Locked"),
                            NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, self->cancellable,
                            on_locked_read, self);
}

static void
on_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer data)
{
  RelayServiceWatcher *self = data;

  self->running = TRUE;
  self->changed (FALSE, self->user_data);
  check_lock (self, SERVICE);
}

static void
on_vanished (GDBusConnection *bus, const char *name, gpointer data)
{
  ((RelayServiceWatcher *) data)->running = FALSE;
}

/* Services differ in which signal they send for an unlock, so any will do. */
static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *member, GVariant *arguments, gpointer data)
{
  if (g_str_has_prefix (path, "/org/freedesktop/secrets"))
    check_lock (data, SERVICE);
}

/* gnome-keyring sends none when PAM unlocks it, as the lock screen does. Only it is polled, by
 * its own name: KeePassXC can crash when it is asked in the middle of unlocking. */
static void
poll_lock (gpointer data)
{
  RelayServiceWatcher *self = data;

  if (self->poll_ms > 0)
    check_lock (self, "org.gnome.keyring");
  self->poll_ms = relay_backoff_double (self->poll_ms, FIRST_POLL_MS, MAX_POLL_MS);
  self->poll_timer = g_timeout_add_once (self->poll_ms, poll_lock, self);
}

void
relay_service_watcher_await_unlock (RelayServiceWatcher *self, gboolean await)
{
  if (await && self->subscription == 0) {
    self->subscription =
        g_dbus_connection_signal_subscribe (self->bus, SERVICE, NULL, NULL, NULL, NULL,
                                            G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);
    self->poll_ms = 0;
    poll_lock (self);
  } else if (!await && self->subscription != 0) {
    g_dbus_connection_signal_unsubscribe (self->bus, self->subscription);
    self->subscription = 0;
    g_clear_handle_id (&self->poll_timer, g_source_remove);
  }
}

gboolean
relay_service_watcher_is_running (RelayServiceWatcher *self)
{
  return self->running;
}

gboolean
relay_service_watcher_is_available (RelayServiceWatcher *self)
{
  return self->running || self->can_start;
}

RelayServiceWatcher *
relay_service_watcher_new (GDBusConnection *bus, RelayServiceChanged changed, gpointer user_data)
{
  RelayServiceWatcher *self = g_new0 (RelayServiceWatcher, 1);

  self->bus = g_object_ref (bus);
  self->cancellable = g_cancellable_new ();
  self->changed = changed;
  self->user_data = user_data;
  self->running = bus_lists_service (bus, "ListNames");
  self->can_start = bus_lists_service (bus, "ListActivatableNames");
  self->watch = g_bus_watch_name_on_connection (bus, SERVICE, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                                on_appeared, on_vanished, self, NULL);
  return self;
}

void
relay_service_watcher_free (RelayServiceWatcher *self)
{
  relay_service_watcher_await_unlock (self, FALSE);
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_bus_unwatch_name (self->watch);
  g_object_unref (self->bus);
  g_free (self);
}
