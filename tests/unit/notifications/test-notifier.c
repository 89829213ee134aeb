/* The whole desktop on a private bus, where a test needs to move the clock or break the disk. */
#include "notifications/notifier.h"

#include "notifications/draft.h"
#include "notifications/server.h"
#include "notifier-rig.h"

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

typedef struct {
  Rig rig;
  RelayDesktop *desktop;
  GString *entries; /* the payloads and replies that were added to inboxes */
  guint64 last_entry;
  guint status_changes;

  /* A server that never reports a notification closed. */
  GDBusConnection *server;
  guint object;
  GString *shown; /* the bodies */
  guint32 last_id;
  guint closed;
  guint refused;
  gboolean refusing;
  gboolean holding;
  GDBusMethodInvocation *held;
} Fixture;

static void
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
    g_dbus_method_invocation_return_value (call, g_variant_new_parsed ("(['actions', 'body'],)"));
  } else if (g_str_equal (method, "GetServerInformation")) {
    g_dbus_method_invocation_return_value (call, g_variant_new_parsed ("('', '', '', '1.2')"));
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

static void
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

static void
stop_server (Fixture *f)
{
  call_bus (f, "ReleaseName", g_variant_new ("(s)", RELAY_NOTIFICATIONS_NAME));
  g_dbus_connection_unregister_object (f->server, f->object);
  g_dbus_connection_close_sync (f->server, NULL, NULL);
  g_clear_object (&f->server);
}

static void
report (Fixture *f, const char *signal, guint32 id, const char *text)
{
  g_dbus_connection_emit_signal (f->server, NULL, RELAY_NOTIFICATIONS_PATH,
                                 RELAY_NOTIFICATIONS_NAME, signal, g_variant_new ("(us)", id, text),
                                 NULL);
}

static void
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
  entries = relay_store_read (f->rig.store, 1, f->last_entry, 1);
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
start_desktop (Fixture *f)
{
  static const RelayDesktopListener listener = {.status_changed = on_status_changed,
                                                .entry_added = on_entry_added};

  g_clear_pointer (&f->desktop, relay_desktop_free);
  f->desktop = relay_notifier_new (f->rig.bus, f->rig.store, &f->rig.time->clock, NULL);
  f->desktop->set_listener (f->desktop, &listener, f);
}

static void
set_up (Fixture *f, gconstpointer data)
{
  rig_init (&f->rig);
  f->entries = g_string_new (NULL);
  f->shown = g_string_new (NULL);
  start_server (f);
  start_desktop (f);
}

static void
settle (Fixture *f)
{
  RUN_UNTIL (&f->rig, !relay_desktop_is_busy (f->desktop));
  fake_clock_advance (f->rig.time, 0);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  relay_desktop_free (f->desktop);
  stop_server (f);
  g_string_free (f->entries, TRUE);
  g_string_free (f->shown, TRUE);
  rig_clear (&f->rig);
}

static void
add (Fixture *f, const char *app, const char *members)
{
  g_auto (RigMessage) sent = {0};

  rig_message_init (&sent, &f->rig, members);
  relay_store_begin (f->rig.store);
  f->desktop->offer (f->desktop, app, 1, &sent.options, &sent.arrival);
  f->desktop->write_batch (f->desktop);
  f->desktop->end_batch (f->desktop, relay_store_commit (f->rig.store, NULL));
}

static void
add_and_hold (Fixture *f, const char *members)
{
  f->holding = TRUE;
  add (f, SHOP, members);
  RUN_UNTIL (&f->rig, f->held != NULL);
  f->holding = FALSE;
}

/* Returns how long the desktop means to wait. */
static GTimeSpan
wait_for_pause (Fixture *f)
{
  RUN_UNTIL (&f->rig, fake_clock_next_due (f->rig.time) > f->rig.time->now &&
                          fake_clock_next_due (f->rig.time) < RELAY_NEVER);
  return fake_clock_next_due (f->rig.time) - f->rig.time->now;
}

static void
test_no_timer_when_idle (Fixture *f, gconstpointer data)
{
  g_assert_false (relay_desktop_is_busy (f->desktop));
  g_assert_cmpint (fake_clock_next_due (f->rig.time), ==, RELAY_NEVER);
  add (f, SHOP, "'body':'a'");
  g_assert_true (relay_desktop_is_busy (f->desktop));
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "a");
  g_assert_cmpint (fake_clock_next_due (f->rig.time), ==, RELAY_NEVER);
}

static void
test_refusing_server (Fixture *f, gconstpointer data)
{
  f->refusing = TRUE;
  add (f, SHOP, "'body':'a'");
  add (f, SHOP, "'body':'b'");
  for (guint tries = 1; tries <= 4; tries++) {
    GTimeSpan pause = wait_for_pause (f);

    g_assert_cmpuint (f->refused, ==, tries);
    g_assert_cmpint (pause, ==, SECOND << (tries - 1));
    f->rig.time->now += pause;
  }
  f->refusing = FALSE;
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "ab");
}

static void
test_late_server_ends_the_pause (Fixture *f, gconstpointer data)
{
  stop_server (f);
  add (f, SHOP, "'body':'a'");
  wait_for_pause (f);
  start_server (f);
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "a");
}

static void
test_failing_disk (Fixture *f, gconstpointer data)
{
  add_and_hold (f, "'body':'a'");
  add (f, SHOP, "'body':'b'");
  rig_fail_writes (&f->rig, TRUE);
  answer_notify (f, f->held);
  settle (f);
  for (guint tries = 0; tries < 4; tries++) {
    g_assert_cmpint (wait_for_pause (f), ==, SECOND << tries);
    f->rig.time->now += SECOND << tries;
  }
  rig_fail_writes (&f->rig, FALSE);
  settle (f);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice WHERE server_id"), ==, 2);
  start_desktop (f);
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "ab");
}

static void
test_apps_take_turns (Fixture *f, gconstpointer data)
{
  for (guint i = 0; i < 3; i++) {
    add (f, SHOP, "'body':'s'");
    add (f, MAIL, "'body':'m'");
  }
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "smsmsm");
}

static void
test_never_closed (Fixture *f, gconstpointer data)
{
  for (guint i = 0; i < RELAY_MAX_SHOWN + 10; i++) {
    add (f, SHOP, "'body':'a'");
    settle (f);
    f->rig.time->now += 10 * SECOND;
  }
  RUN_UNTIL (&f->rig, f->closed == 10);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==, RELAY_MAX_SHOWN);
  g_assert_cmpint (rig_query (&f->rig, "SELECT min (server_id) FROM notice"), ==, 11);
}

static void
test_click_overtakes_the_reply (Fixture *f, gconstpointer data)
{
  add (f, SHOP, "'body':'old','tag':'t'");
  add (f, SHOP, "'body':'other'");
  settle (f);
  add_and_hold (f, "'body':'new','tag':'t'");
  click (f, 1);
  click (f, 2);
  /* A click on any other notification does not wait for the server. */
  RUN_UNTIL (&f->rig, strstr (f->entries->str, "other"));
  answer_notify (f, f->held);
  RUN_UNTIL (&f->rig, strstr (f->entries->str, "new"));
  g_assert_null (strstr (f->entries->str, "old"));
}

static void
test_withdrawn_while_posted (Fixture *f, gconstpointer data)
{
  add_and_hold (f, "'body':'a','tag':'t'");
  relay_desktop_withdraw (f->desktop, SHOP, NULL);
  answer_notify (f, f->held);
  RUN_UNTIL (&f->rig, f->closed == 1);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==, 0);
}

static void
test_count_outlives_a_restart (Fixture *f, gconstpointer data)
{
  for (guint run = 0; run < 2; run++) {
    for (guint i = 0; i < 8; i++)
      add (f, SHOP, "'body':'.'");
    start_desktop (f);
    settle (f);
  }
  g_assert_cmpstr (f->shown->str, ==, ".....3 more notifications.....6 more notifications");
  g_assert_cmpuint (f->last_id, ==, 11);
}

static void
show_with_reply (Fixture *f)
{
  static const RelayButton reply = {"reply", "Reply", .reply = TRUE, .placeholder = ""};

  g_assert_true (relay_desktop_set_buttons (f->desktop, SHOP, "chat", &reply, 1, NULL));
  add (f, SHOP, "'body':'Lunch?','action':'chat','tag':'t'");
  RUN_UNTIL (&f->rig, rig_query (&f->rig, "SELECT server_id FROM notice") == 1);
}

static void
test_reply_waits_for_the_disk (Fixture *f, gconstpointer data)
{
  show_with_reply (f);
  rig_fail_writes (&f->rig, TRUE);
  report (f, "NotificationReplied", 1, "Yes");
  f->rig.time->now += wait_for_pause (f);
  f->rig.time->now += wait_for_pause (f);
  g_assert_cmpuint (f->closed, ==, 0);

  rig_fail_writes (&f->rig, FALSE);
  RUN_UNTIL (&f->rig, f->closed == 1);
  g_assert_true (g_str_has_suffix (f->entries->str, "Yes"));
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM entry"), ==, 1);
}

static void
test_reply_crosses_a_withdrawal (Fixture *f, gconstpointer data)
{
  show_with_reply (f);
  relay_desktop_withdraw (f->desktop, SHOP, NULL);
  report (f, "NotificationReplied", 1, "Yes");
  RUN_UNTIL (&f->rig, g_str_has_suffix (f->entries->str, "Yes"));
}

static void
test_reply_crosses_a_replacement (Fixture *f, gconstpointer data)
{
  show_with_reply (f);
  add_and_hold (f, "'body':'No buttons','tag':'t'");
  report (f, "NotificationReplied", 1, "Yes");
  answer_notify (f, f->held);
  RUN_UNTIL (&f->rig, g_str_has_suffix (f->entries->str, "Yes"));
  g_assert_nonnull (strstr (f->entries->str, "Lunch?"));
}

static void
test_timed_mute_follows_the_wall_clock (Fixture *f, gconstpointer data)
{
  RelayDesktopStatus status;

  add (f, SHOP, "'body':'waiting'");
  g_assert_true (relay_desktop_set_muted (f->desktop, SHOP, TRUE, 3600, NULL));
  g_assert_cmpint (ABS (wait_for_pause (f) - G_TIME_SPAN_HOUR), <, SECOND);
  add (f, SHOP, "'body':'muted'");

  f->rig.time->date += 2 * G_TIME_SPAN_HOUR;
  f->desktop->resumed (f->desktop);
  settle (f);
  f->desktop->read_status (f->desktop, SHOP, &status);
  g_assert_cmpuint (f->status_changes, ==, 2);
  g_assert_false (status.muted);
  add (f, SHOP, "'body':'loud'");
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "loud");
}

static void
test_crashing_one_is_given_up (Fixture *f, gconstpointer data)
{
  add (f, SHOP, "'body':'twice'");
  /* The desktop has no connector, so fetching this would crash. */
  add (f, SHOP, "'body':'once,','image':'http://127.0.0.1/'");
  g_clear_pointer (&f->desktop, relay_desktop_free);
  rig_query (&f->rig, "UPDATE notice SET crashes = 3 - id");

  f->holding = TRUE;
  start_desktop (f);
  RUN_UNTIL (&f->rig, f->held != NULL);
  g_assert_cmpint (rig_query (&f->rig, "SELECT crashes FROM notice WHERE id = 2"), ==,
                   RELAY_CRASHES_BEFORE_GIVING_UP);
  f->holding = FALSE;
  answer_notify (f, f->held);
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "once,1 more notification");
  g_assert_cmpint (rig_query (&f->rig, "SELECT max (crashes) FROM notice"), ==, 0);
}

#define ADD(path, test) g_test_add ("/desktop/" path, Fixture, NULL, set_up, test, tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD ("no-timer-when-idle", test_no_timer_when_idle);
  ADD ("refusing-server", test_refusing_server);
  ADD ("late-server-ends-the-pause", test_late_server_ends_the_pause);
  ADD ("failing-disk", test_failing_disk);
  ADD ("apps-take-turns", test_apps_take_turns);
  ADD ("never-closed", test_never_closed);
  ADD ("click-overtakes-the-reply", test_click_overtakes_the_reply);
  ADD ("withdrawn-while-posted", test_withdrawn_while_posted);
  ADD ("count-outlives-a-restart", test_count_outlives_a_restart);
  ADD ("reply-waits-for-the-disk", test_reply_waits_for_the_disk);
  ADD ("reply-crosses-a-withdrawal", test_reply_crosses_a_withdrawal);
  ADD ("reply-crosses-a-replacement", test_reply_crosses_a_replacement);
  ADD ("timed-mute-follows-the-wall-clock", test_timed_mute_follows_the_wall_clock);
  ADD ("crashing-one-is-given-up", test_crashing_one_is_given_up);
  return rig_run_tests ();
}
