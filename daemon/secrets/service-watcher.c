/* Watches the Secret Service's name and signals, without ever calling it. */
#include "secrets/service-watcher.h"

#define SERVICE "org.freedesktop.secrets"

/* Services differ in which of these they send for an unlock. */
static const struct {
  const char *interface;
  const char *first_argument;
} news[] = {
    {"org.freedesktop.Secret.Service", NULL},
    {"org.freedesktop.DBus.Properties", "org.freedesktop.Secret.Collection"},
};

struct RelayKeyringPresence {
  GDBusConnection *bus; /* (owned) */
  void (*changed) (gpointer user_data);
  gpointer user_data;
  gboolean running;
  gboolean can_start;
  guint watch;
  guint subscriptions[G_N_ELEMENTS (news)];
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
set_running (RelayKeyringPresence *self, gboolean running)
{
  if (self->running != running) {
    self->running = running;
    self->changed (self->user_data);
  }
}

static void
on_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer data)
{
  set_running (data, TRUE);
}

static void
on_vanished (GDBusConnection *bus, const char *name, gpointer data)
{
  set_running (data, FALSE);
}

static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *member, GVariant *arguments, gpointer data)
{
  RelayKeyringPresence *self = data;

  self->changed (self->user_data);
}

void
relay_keyring_presence_listen (RelayKeyringPresence *self, gboolean listen)
{
  if (listen == (self->subscriptions[0] != 0))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (news); i++) {
    if (listen) {
      self->subscriptions[i] = g_dbus_connection_signal_subscribe (
          self->bus, SERVICE, news[i].interface, NULL, NULL, news[i].first_argument,
          G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);
    } else {
      g_dbus_connection_signal_unsubscribe (self->bus, self->subscriptions[i]);
      self->subscriptions[i] = 0;
    }
  }
}

gboolean
relay_keyring_presence_is_running (RelayKeyringPresence *self)
{
  return self->running;
}

gboolean
relay_keyring_presence_can_start (RelayKeyringPresence *self)
{
  return self->can_start;
}

RelayKeyringPresence *
relay_keyring_presence_new (GDBusConnection *bus, void (*changed) (gpointer user_data),
                            gpointer user_data)
{
  RelayKeyringPresence *self = g_new0 (RelayKeyringPresence, 1);

  self->bus = g_object_ref (bus);
  self->changed = changed;
  self->user_data = user_data;
  self->running = bus_lists_service (bus, "ListNames");
  self->can_start = bus_lists_service (bus, "ListActivatableNames");
  self->watch = g_bus_watch_name_on_connection (bus, SERVICE, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                                on_appeared, on_vanished, self, NULL);
  return self;
}

void
relay_keyring_presence_free (RelayKeyringPresence *self)
{
  relay_keyring_presence_listen (self, FALSE);
  g_bus_unwatch_name (self->watch);
  g_object_unref (self->bus);
  g_free (self);
}
