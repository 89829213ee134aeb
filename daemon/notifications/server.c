/* Follows the notification server's name and signals. */
#include "notifications/server.h"

#include "notifications/buttons.h"

#define MAX_HELD_REPORTS 64
#define REASON_EXPIRED 1

struct RelayServer {
  GDBusConnection *bus; /* (owned) */
  const RelayServerEvents *events;
  gpointer user_data;
  guint watch;
  guint subscription;
  GCancellable *cancellable; /* (owned) */

  RelayReport *next_action; /* (owned) (nullable): its token has come */
  gboolean holding;
  guint32 replaced_id;
  GQueue held; /* (owned): RelayReport */
};

typedef struct {
  RelayServer *self;
  char *server;
} Identification;

char *
relay_server_name_new (GDBusConnection *bus, const char *owner)
{
  return g_strconcat (g_dbus_connection_get_guid (bus), owner, NULL);
}

/* Returns NULL for a server on another bus. */
static const char *
get_owner (GDBusConnection *bus, const char *server)
{
  const char *bus_id = g_dbus_connection_get_guid (bus);

  if (!g_str_has_prefix (server, bus_id) || !g_dbus_is_unique_name (server + strlen (bus_id)))
    return NULL;
  return server + strlen (bus_id);
}

gboolean
relay_place_equal (const RelayPlace *a, const RelayPlace *b)
{
  return a->id == b->id && g_strcmp0 (a->server, b->server) == 0;
}

static gboolean
is_at_least (const char *version, guint64 major, guint64 minor)
{
  char *rest = NULL;
  guint64 own_major = g_ascii_strtoull (version, &rest, 10);
  guint64 own_minor = *rest == '.' ? g_ascii_strtoull (rest + 1, NULL, 10) : 0;

  return own_major > major || (own_major == major && own_minor >= minor);
}

RelayServerQuirks
relay_server_get_quirks (const char *name, const char *version)
{
  if (g_str_equal (name, "gnome-shell"))
    return RELAY_SERVER_NEEDS_POSTER |
           (is_at_least (version, 46, 0) ? RELAY_SERVER_DROPS_WITH_POSTER : 0);
  if (g_str_equal (name, "Plasma"))
    return RELAY_SERVER_NEEDS_POSTER | RELAY_SERVER_NEEDS_RESIDENT | RELAY_SERVER_KEEPS_EXPIRED |
           (is_at_least (version, 6, 3) ? RELAY_SERVER_REPLACES_UNSEEN : 0);
  return 0;
}

void
relay_server_close (GDBusConnection *bus, const RelayPlace *place)
{
  const char *owner = get_owner (bus, place->server);

  if (owner != NULL)
    g_dbus_connection_call (bus, owner, RELAY_NOTIFICATIONS_PATH, RELAY_NOTIFICATIONS_NAME,
                            "CloseNotification", g_variant_new ("(u)", place->id), NULL,
                            G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL, NULL);
}

static RelayReport *
report_new (RelayServer *self, const char *sender, GVariant *parameters)
{
  RelayReport *report = g_new0 (RelayReport, 1);

  report->place.server = relay_server_name_new (self->bus, sender);
  g_variant_get_child (parameters, 0, "u", &report->place.id);
  return report;
}

static void
report_free (gpointer data)
{
  RelayReport *report = data;

  g_free (report->place.server);
  g_free (report->key);
  g_free (report->reply);
  g_free (report->token);
  g_free (report);
}

/* The oldest goes, but a typed reply only if there is nothing else. */
static void
drop_held_report (RelayServer *self)
{
  GList *link = self->held.head;

  while (link->next != NULL && ((RelayReport *) link->data)->reply != NULL)
    link = link->next;
  report_free (link->data);
  g_queue_delete_link (&self->held, link);
}

static void
take_report (RelayServer *self, RelayReport *report)
{
  gboolean is_being_replaced = self->holding && report->place.id == self->replaced_id;

  if ((!is_being_replaced && self->events->reported (report, self->user_data)) || !self->holding) {
    report_free (report);
    return;
  }
  g_queue_push_tail (&self->held, report);
  if (self->held.length > MAX_HELD_REPORTS)
    drop_held_report (self);
}

static void
take_token (RelayServer *self, RelayReport *report, const char *token)
{
  g_clear_pointer (&self->next_action, report_free);
  self->next_action = report;
  report->token = *token != '\0' ? g_strdup (token) : NULL;
}

static void
take_action (RelayServer *self, RelayReport *report, const char *key, const char *reply)
{
  report->key = g_strdup (key);
  report->reply = g_strdup (reply);
  if (self->next_action != NULL && relay_place_equal (&self->next_action->place, &report->place)) {
    report->token = g_steal_pointer (&self->next_action->token);
    g_clear_pointer (&self->next_action, report_free);
  }
  take_report (self, report);
}

static void
take_closure (RelayServer *self, RelayReport *report, GVariant *parameters)
{
  guint32 reason;

  g_variant_get_child (parameters, 1, "u", &reason);
  report->expired = reason == REASON_EXPIRED;
  take_report (self, report);
}

static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *name, GVariant *parameters, gpointer user_data)
{
  RelayServer *self = user_data;
  const char *text;

  if (g_str_equal (name, "NotificationClosed") &&
      g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(uu)")))
    take_closure (self, report_new (self, sender, parameters), parameters);
  if (!g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(us)")))
    return;

  g_variant_get_child (parameters, 1, "&s", &text);
  if (g_str_equal (name, "ActivationToken"))
    take_token (self, report_new (self, sender, parameters), text);
  else if (g_str_equal (name, "ActionInvoked"))
    take_action (self, report_new (self, sender, parameters), text, NULL);
  else if (g_str_equal (name, "NotificationReplied"))
    take_action (self, report_new (self, sender, parameters), RELAY_REPLY_KEY, text);
}

static void
on_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer user_data)
{
  RelayServer *self = user_data;
  g_autofree char *server = relay_server_name_new (self->bus, owner);

  self->events->changed (server, self->user_data);
}

static void
on_vanished (GDBusConnection *bus, const char *name, gpointer user_data)
{
  RelayServer *self = user_data;

  self->events->changed (NULL, self->user_data);
}

void
relay_server_set_listening (RelayServer *self, gboolean listening)
{
  if (listening && self->watch == 0) {
    self->watch = g_bus_watch_name_on_connection (self->bus, RELAY_NOTIFICATIONS_NAME,
                                                  G_BUS_NAME_WATCHER_FLAGS_NONE, on_appeared,
                                                  on_vanished, self, NULL);
    self->subscription = g_dbus_connection_signal_subscribe (
        self->bus, RELAY_NOTIFICATIONS_NAME, RELAY_NOTIFICATIONS_NAME, NULL,
        RELAY_NOTIFICATIONS_PATH, NULL, G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);
  } else if (!listening && self->watch != 0) {
    g_clear_handle_id (&self->watch, g_bus_unwatch_name);
    g_dbus_connection_signal_unsubscribe (self->bus, self->subscription);
    g_queue_clear_full (&self->held, report_free);
  }
}

static void
on_information (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  g_autofree Identification *asked = user_data;
  g_autofree char *server = asked->server;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);
  const char *name = "";
  const char *version = "";

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (reply != NULL)
    g_variant_get (reply, "(&s&s&s&s)", &name, NULL, &version, NULL);
  asked->self->events->identified (server, relay_server_get_quirks (name, version),
                                   asked->self->user_data);
}

void
relay_server_identify (RelayServer *self, const char *server)
{
  Identification *asked = g_new (Identification, 1);

  *asked = (Identification){self, g_strdup (server)};
  g_dbus_connection_call (self->bus, get_owner (self->bus, server), RELAY_NOTIFICATIONS_PATH,
                          RELAY_NOTIFICATIONS_NAME, "GetServerInformation", NULL,
                          G_VARIANT_TYPE ("(ssss)"), G_DBUS_CALL_FLAGS_NO_AUTO_START, -1,
                          self->cancellable, on_information, asked);
}

void
relay_server_hold (RelayServer *self, const RelayPlace *replaces)
{
  self->holding = TRUE;
  self->replaced_id = replaces != NULL ? replaces->id : 0;
}

void
relay_server_release (RelayServer *self)
{
  self->holding = FALSE;
  while (!g_queue_is_empty (&self->held))
    take_report (self, g_queue_pop_head (&self->held));
}

RelayServer *
relay_server_new (GDBusConnection *bus, const RelayServerEvents *events, gpointer user_data)
{
  RelayServer *self = g_new0 (RelayServer, 1);

  self->bus = g_object_ref (bus);
  self->events = events;
  self->user_data = user_data;
  self->cancellable = g_cancellable_new ();
  return self;
}

void
relay_server_free (RelayServer *self)
{
  relay_server_set_listening (self, FALSE);
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_clear_pointer (&self->next_action, report_free);
  g_object_unref (self->bus);
  g_free (self);
}
