/* Follows the notification server's name and signals. */
#include "notifications/server.h"

#include "notifications/post.h"

#define MAX_HELD_REPORTS 64

typedef struct {
  RelayPlace place;
  gboolean is_click;
  char *token; /* (nullable) */
} Report;

struct RelayServer {
  GDBusConnection *bus; /* (owned) */
  const RelayServerEvents *events;
  gpointer user_data;
  guint watch;
  guint subscription;

  Report *next_click; /* (owned) (nullable): its token has come */
  gboolean holding;
  guint32 replaced_id;
  GQueue held; /* (owned): Report */
};

static Report *
report_new (RelayServer *self, const char *sender, GVariant *parameters)
{
  Report *report = g_new0 (Report, 1);

  report->place.server = relay_name_server (self->bus, sender);
  g_variant_get_child (parameters, 0, "u", &report->place.id);
  return report;
}

static void
report_free (gpointer data)
{
  Report *report = data;

  g_free (report->place.server);
  g_free (report->token);
  g_free (report);
}

static gboolean
tell (RelayServer *self, const Report *report)
{
  if (self->holding && report->place.id == self->replaced_id)
    return FALSE;
  if (report->is_click)
    return self->events->clicked (&report->place, report->token, self->user_data);
  return self->events->closed (&report->place, self->user_data);
}

static void
take_report (RelayServer *self, Report *report)
{
  if (tell (self, report) || !self->holding) {
    report_free (report);
    return;
  }
  g_queue_push_tail (&self->held, report);
  if (self->held.length > MAX_HELD_REPORTS)
    report_free (g_queue_pop_head (&self->held));
}

static void
take_token (RelayServer *self, Report *report, const char *token)
{
  g_clear_pointer (&self->next_click, report_free);
  self->next_click = report;
  report->token = *token != '\0' ? g_strdup (token) : NULL;
}

static void
take_click (RelayServer *self, Report *report)
{
  Report *announced = self->next_click;

  report->is_click = TRUE;
  if (announced != NULL && announced->place.id == report->place.id &&
      g_str_equal (announced->place.server, report->place.server)) {
    report->token = g_steal_pointer (&announced->token);
    g_clear_pointer (&self->next_click, report_free);
  }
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
    take_report (self, report_new (self, sender, parameters));
  if (!g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(us)")))
    return;

  g_variant_get_child (parameters, 1, "&s", &text);
  if (g_str_equal (name, "ActivationToken"))
    take_token (self, report_new (self, sender, parameters), text);
  else if (g_str_equal (name, "ActionInvoked") && g_str_equal (text, RELAY_CLICK_ACTION))
    take_click (self, report_new (self, sender, parameters));
}

static void
on_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer user_data)
{
  RelayServer *self = user_data;
  g_autofree char *server = relay_name_server (self->bus, owner);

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

void
relay_server_close (RelayServer *self, const RelayPlace *place)
{
  const char *bus_id = g_dbus_connection_get_guid (self->bus);

  if (g_str_has_prefix (place->server, bus_id))
    g_dbus_connection_call (self->bus, place->server + strlen (bus_id), RELAY_NOTIFICATIONS_PATH,
                            RELAY_NOTIFICATIONS_NAME, "CloseNotification",
                            g_variant_new ("(u)", place->id), NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START,
                            -1, NULL, NULL, NULL);
}

RelayServer *
relay_server_new (GDBusConnection *bus, const RelayServerEvents *events, gpointer user_data)
{
  RelayServer *self = g_new0 (RelayServer, 1);

  self->bus = g_object_ref (bus);
  self->events = events;
  self->user_data = user_data;
  return self;
}

void
relay_server_free (RelayServer *self)
{
  relay_server_set_listening (self, FALSE);
  g_clear_pointer (&self->next_click, report_free);
  g_object_unref (self->bus);
  g_free (self);
}
