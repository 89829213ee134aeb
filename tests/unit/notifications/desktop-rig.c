/* Serves notifications, and calls the desktop's port. */
#include "desktop-rig.h"

#include "notifications/server.h"

static const char interface_xml[] =
    "<node><interface name='" RELAY_NOTIFICATIONS_NAME "'>"
    "<method name='Notify'><arg type='s'/><arg type='u'/><arg type='s'/><arg type='s'/>"
    "<arg type='s'/><arg type='as'/><arg type='a{sv}'/><arg type='i'/>"
    "<arg type='u' direction='out'/></method>"
    "<method name='CloseNotification'><arg type='u'/></method>"
    "<method name='GetCapabilities'><arg type='as' direction='out'/></method>"
    "<method name='GetServerInformation'><arg type='s' direction='out'/>"
    "<arg type='s' direction='out'/><arg type='s' direction='out'/>"
    "<arg type='s' direction='out'/></method></interface></node>";

void
answer_notify (Fixture *f, GDBusMethodInvocation *call)
{
  GVariant *parameters = g_dbus_method_invocation_get_parameters (call);
  const char *body;
  guint32 id;

  g_variant_get_child (parameters, 1, "u", &id);
  g_variant_get_child (parameters, 4, "&s", &body);
  g_string_append (f->shown, body);
  g_dbus_method_invocation_return_value (call, g_variant_new ("(u)", id ? id : ++f->last_id));
}

static void
on_call (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
         const char *method, GVariant *parameters, GDBusMethodInvocation *call, gpointer user_data)
{
  Fixture *f = user_data;

  if (g_str_equal (method, "GetCapabilities")) {
    g_dbus_method_invocation_return_value (
        call, g_variant_new_parsed ("(['actions', 'body', 'inline-reply'],)"));
  } else if (g_str_equal (method, "GetServerInformation")) {
    g_dbus_method_invocation_return_value (
        call, g_variant_new ("(ssss)", f->name != NULL ? f->name : "", "", "6.4", "1.2"));
  } else if (g_str_equal (method, "CloseNotification")) {
    f->closed++;
    g_dbus_method_invocation_return_value (call, NULL);
  } else if (f->refusing) {
    f->refused++;
    g_dbus_method_invocation_return_dbus_error (call, "org.example.Busy", "Not now");
  } else if (f->holding) {
    f->held = call;
  } else {
    answer_notify (f, call);
  }
}

static void
call_bus (Fixture *f, const char *method, GVariant *parameters)
{
  g_variant_unref (g_dbus_connection_call_sync (f->server, "org.freedesktop.DBus", "/",
                                                "org.freedesktop.DBus", method, parameters, NULL,
                                                G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL));
}

void
start_server (Fixture *f)
{
  static const GDBusInterfaceVTable vtable = {on_call};
  g_autoptr (GDBusNodeInfo) node = g_dbus_node_info_new_for_xml (interface_xml, NULL);

  f->server =
      g_dbus_connection_new_for_address_sync (g_getenv ("DBUS_SESSION_BUS_ADDRESS"),
                                              G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                  G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                              NULL, NULL, NULL);
  f->object = g_dbus_connection_register_object (f->server, RELAY_NOTIFICATIONS_PATH,
                                                 node->interfaces[0], &vtable, f, NULL, NULL);
  call_bus (f, "RequestName", g_variant_new ("(su)", RELAY_NOTIFICATIONS_NAME, 0));
}

void
stop_server (Fixture *f)
{
  call_bus (f, "ReleaseName", g_variant_new ("(s)", RELAY_NOTIFICATIONS_NAME));
  g_dbus_connection_unregister_object (f->server, f->object);
  g_dbus_connection_close_sync (f->server, NULL, NULL);
  g_clear_object (&f->server);
}

void
report (Fixture *f, const char *signal, guint32 id, const char *text)
{
  g_dbus_connection_emit_signal (f->server, NULL, RELAY_NOTIFICATIONS_PATH,
                                 RELAY_NOTIFICATIONS_NAME, signal, g_variant_new ("(us)", id, text),
                                 NULL);
}

void
report_closed (Fixture *f, guint32 id, guint32 reason)
{
  g_dbus_connection_emit_signal (f->server, NULL, RELAY_NOTIFICATIONS_PATH,
                                 RELAY_NOTIFICATIONS_NAME, "NotificationClosed",
                                 g_variant_new ("(uu)", id, reason), NULL);
}

void
click (Fixture *f, guint32 id)
{
  report (f, "ActionInvoked", id, "default");
}

static gboolean
on_entry_added (const char *app, gpointer user_data)
{
  Fixture *f = user_data;
  g_autoptr (GPtrArray) entries = NULL;
  const RelayEntry *entry;

  relay_store_begin (f->rig.store);
  entries = relay_store_read (f->rig.store, f->rig.inbox, f->last_entry, 1);
  g_assert_true (relay_store_commit (f->rig.store, NULL));
  entry = entries->pdata[0];
  f->last_entry = entry->id;
  g_string_append_len (f->entries, (const char *) entry->message.payload,
                       (gssize) entry->message.payload_length);
  if (entry->interaction.reply != NULL)
    g_string_append (f->entries, entry->interaction.reply);
  return TRUE;
}

static void
on_status_changed (const char *app, gpointer user_data)
{
  ((Fixture *) user_data)->status_changes++;
}

static void
on_unlock_requested (gpointer user_data)
{
  ((Fixture *) user_data)->unlock_requests++;
}

static gboolean
is_running (const char *app, gpointer user_data)
{
  return TRUE;
}

void
start_desktop (Fixture *f)
{
  static const RelayDesktopListener listener = {.status_changed = on_status_changed,
                                                .entry_added = on_entry_added,
                                                .unlock_requested = on_unlock_requested,
                                                .is_running = is_running};

  g_clear_pointer (&f->desktop, relay_desktop_free);
  f->desktop = relay_notifier_new (f->rig.bus, f->rig.store, &f->rig.time->clock, NULL);
  f->desktop->set_listener (f->desktop, &listener, f);
}

void
set_up (Fixture *f, gconstpointer data)
{
  rig_init (&f->rig);
  f->entries = g_string_new (NULL);
  f->shown = g_string_new (NULL);
  start_server (f);
  start_desktop (f);
}

void
settle (Fixture *f)
{
  RUN_UNTIL (&f->rig, !relay_desktop_is_busy (f->desktop));
  fake_clock_advance (f->rig.time, 0);
}

void
tear_down (Fixture *f, gconstpointer data)
{
  relay_desktop_free (f->desktop);
  stop_server (f);
  g_string_free (f->entries, TRUE);
  g_string_free (f->shown, TRUE);
  rig_clear (&f->rig);
}

void
add (Fixture *f, const char *app, const char *members)
{
  g_auto (RigMessage) sent = {0};

  rig_message_init (&sent, &f->rig, members);
  relay_store_begin (f->rig.store);
  f->desktop->offer (f->desktop, app, f->rig.inbox, &sent.options, &sent.arrival);
  f->desktop->write_batch (f->desktop);
  f->desktop->end_batch (f->desktop, relay_store_commit (f->rig.store, NULL));
}

void
add_and_hold (Fixture *f, const char *members)
{
  f->holding = TRUE;
  add (f, SHOP, members);
  RUN_UNTIL (&f->rig, f->held != NULL);
  f->holding = FALSE;
}

GTimeSpan
wait_for_pause (Fixture *f)
{
  RUN_UNTIL (&f->rig, fake_clock_next_due (f->rig.time) > f->rig.time->now &&
                          fake_clock_next_due (f->rig.time) < RELAY_NEVER);
  return fake_clock_next_due (f->rig.time) - f->rig.time->now;
}
