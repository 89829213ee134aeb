/* A chat app on Push Relay: rooms, Reply and Mark as read while it is closed, a badge, and a click
 * that opens the right room. This file has all that concerns push. Start it with ./run.
 *
 * Each room is a topic. What happens in a room is an event, which the server pushes as `data`:
 * {"number": 7, "room": "general", "unread": 2, "from": "Ada", "text": "Hello"}. */
#include <push-relay.h>

#include "chat-api.h"
#include "chat-window.h"

#define APP_ID "org.pushrelay.ExampleChat"
#define RETRY_SECONDS 5

static GtkApplication *app;
static ChatWindow *window;
static PushRelayClient *push;
static gint64 fetched_at; /* when the last fetch began, in microseconds since 1970 */
static gint64 last_event;
static gboolean up_to_date;

static void fetch (void);

static PushRelayMatch *
match_room (const char *room)
{
  PushRelayMatch *match = push_relay_match_new ();

  push_relay_match_set_topics (match, (const char *const[]){room, NULL});
  return match;
}

/* Called when another room is on screen, or none, and when the one on screen has a new message. */
static void
update_visible_room (void)
{
  /* Not before a click that started the app has had its turn to choose the room. */
  const char *room = up_to_date ? chat_window_get_visible_room (window) : NULL;
  g_autoptr (PushRelayMatch) match = match_room (room);

  push_relay_client_set_visible (push, match, NULL, NULL, NULL);
  if (!room || chat_window_get_unread (window, room) == 0)
    return;

  chat_window_set_unread (window, room, 0);
  push_relay_client_withdraw_matching (push, match, NULL, NULL, NULL);
  push_relay_client_set_badge (push, chat_window_count_unread (window), NULL, NULL, NULL);
  chat_api_mark_read (room, NULL, NULL);
}

static void
apply_event (JsonObject *event)
{
  const char *room = json_object_get_string_member_with_default (event, "room", "");
  const char *text = json_object_get_string_member_with_default (event, "text", "");

  last_event = MAX (last_event, json_object_get_int_member_with_default (event, "number", 0));
  chat_window_set_unread (window, room,
                          (guint) json_object_get_int_member_with_default (event, "unread", 0));
  if (*text)
    chat_window_add_message (window, room,
                             json_object_get_string_member_with_default (event, "from", ""), text);
}

static void
on_message (PushRelayClient *client, PushRelayMessage *message)
{
  g_autoptr (JsonNode) data =
      json_from_string (push_relay_message_get_data_json (message) ?: "{}", NULL);

  if (!data || !JSON_NODE_HOLDS_OBJECT (data))
    return;

  /* What waited in the inbox may have been in the fetched history too. */
  JsonObject *event = json_node_get_object (data);
  if (json_object_get_int_member_with_default (event, "number", 0) <= last_event)
    return;
  apply_event (event);
  if (up_to_date)
    update_visible_room ();
}

static void
on_opened (PushRelayClient *client, PushRelayMessage *message)
{
  chat_window_show_room (window, push_relay_message_get_topic (message));
}

/* A press that the server did not get stays in the inbox, and comes again. */
static void
on_press_sent (JsonObject *answer, const GError *error, gpointer user_data)
{
  g_autoptr (PushRelayMessage) message = user_data;

  if (error) {
    chat_window_set_problem (window, error->message);
    push_relay_client_decline (push, message);
  } else {
    push_relay_client_acknowledge (push, message);
  }
}

static void
on_pressed (PushRelayClient *client, PushRelayMessage *message)
{
  const char *room = push_relay_message_get_topic (message);
  const char *reply = push_relay_message_get_reply (message);

  if (reply) {
    /* The same each time that this press is delivered, so that the server posts the reply once. */
    g_autofree char *key =
        g_strdup_printf ("press-%" G_GUINT64_FORMAT, push_relay_message_get_entry_id (message));

    push_relay_message_hold (message);
    chat_api_post (room, key, reply, on_press_sent, g_object_ref (message));
  } else if (g_str_equal (push_relay_message_get_button (message), "read")) {
    push_relay_message_hold (message);
    chat_api_mark_read (room, on_press_sent, g_object_ref (message));
  } else {
    /* This desktop has no field for a reply, and brings up the app instead. */
    chat_window_show_room (window, room);
  }
}

static void
on_drained (void)
{
  up_to_date = TRUE;
  update_visible_room ();
}

/* Push is not a full history: after a long time offline, the broker replays only the newest. */
static void
on_status_changed (void)
{
  chat_window_set_problem (window, push_relay_client_get_reason (push));
  if (push_relay_status_get_missed (push_relay_client_get_status (push)) > fetched_at)
    fetch ();
}

static void
on_failed (PushRelayClient *client, const GError *error)
{
  chat_window_set_problem (window, error->message);
}

static void
on_buttons_set (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (!push_relay_client_set_actions_finish (push, result, &error))
    chat_window_set_problem (window, error->message);
}

static void
on_subscribed (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) topics = push_relay_client_set_subscriptions_finish (push, result, &error);

  if (!topics)
    chat_window_set_problem (window, error->message);
}

static void
on_signed_in (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (!push_relay_client_sign_in_finish (push, result, &error)) {
    chat_window_set_problem (window, error->message);
    return;
  }

  /* The server's pushes have the `action` "chat". */
  g_autoptr (PushRelayButton) reply = push_relay_button_new ("reply", "Reply");
  g_autoptr (PushRelayButton) read = push_relay_button_new ("read", "Mark as read");
  push_relay_button_set_reply (reply, TRUE);
  push_relay_button_set_placeholder (reply, "Your reply");
  push_relay_client_set_actions (push, "chat", (PushRelayButton *[]){reply, read}, 2, NULL,
                                 on_buttons_set, NULL);

  g_auto (GStrv) rooms = chat_window_dup_rooms (window);
  g_autoptr (PushRelayOptions) options = push_relay_options_new ();
  push_relay_options_set_opened (options, TRUE);
  push_relay_options_set_silent_withdraws (options, TRUE);
  push_relay_options_set_wait (options, FALSE);
  push_relay_client_set_subscriptions (push, (const char *const *) rooms, options, NULL,
                                       on_subscribed, NULL);

  push_relay_client_set_badge (push, chat_window_count_unread (window), NULL, NULL, NULL);
}

/* Harmless at every start. A real app has the session from its own login to Appwrite. */
static void
sign_in (JsonObject *login)
{
  g_autoptr (PushRelayAccount) account =
      push_relay_account_new (json_object_get_string_member (login, "endpoint"),
                              json_object_get_string_member (login, "project"));

  push_relay_account_set_push_endpoint (account,
                                        json_object_get_string_member (login, "push-endpoint"));
  push_relay_account_set_session (account, json_object_get_string_member (login, "session"));
  push_relay_client_sign_in (push, account, NULL, on_signed_in, NULL);
}

static void
on_retry (gpointer user_data)
{
  fetch ();
}

static void
on_fetched (JsonObject *state, const GError *error, gpointer user_data)
{
  chat_window_set_problem (window, error ? error->message : NULL);
  if (error) {
    g_timeout_add_once (RETRY_SECONDS * 1000, on_retry, NULL);
    return;
  }

  JsonArray *rooms = json_object_get_array_member (state, "rooms");
  for (guint i = 0; i < json_array_get_length (rooms); i++)
    chat_window_reset_room (window, json_array_get_string_element (rooms, i));

  JsonArray *events = json_object_get_array_member (state, "events");
  last_event = 0;
  for (guint i = 0; i < json_array_get_length (events); i++)
    apply_event (json_array_get_object_element (events, i));

  sign_in (json_object_get_object_member (state, "login"));
  push_relay_client_start_receiving (push);
}

/* Pushes wait in the inbox meanwhile, so none is lost under the fetched history. */
static void
fetch (void)
{
  fetched_at = g_get_real_time ();
  push_relay_client_stop_receiving (push);
  chat_api_get_state (on_fetched, NULL);
}

static void
on_typed_sent (JsonObject *answer, const GError *error, gpointer user_data)
{
  g_autofree char *text = user_data;

  chat_window_set_problem (window, error ? error->message : NULL);
  if (error)
    chat_window_restore_draft (window, text);
}

static void
on_typed (const char *room, const char *text)
{
  g_autofree char *key = g_uuid_string_random ();

  chat_api_post (room, key, text, on_typed_sent, g_strdup (text));
}

/* A press on a button starts the app without activating it, so no window opens. */
static void
on_startup (void)
{
  g_autoptr (GSimpleAction) quit = g_simple_action_new ("quit", NULL);

  g_signal_connect_swapped (quit, "activate", G_CALLBACK (g_application_quit), app);
  g_action_map_add_action (G_ACTION_MAP (app), G_ACTION (quit));
  gtk_application_set_accels_for_action (app, "app.quit",
                                         (const char *const[]){"<Control>q", NULL});

  window = chat_window_new (on_typed, update_visible_room);
  g_signal_connect (push, "message", G_CALLBACK (on_message), NULL);
  g_signal_connect (push, "opened", G_CALLBACK (on_opened), NULL);
  g_signal_connect (push, "pressed", G_CALLBACK (on_pressed), NULL);
  g_signal_connect (push, "drained", on_drained, NULL);
  g_signal_connect (push, "status-changed", on_status_changed, NULL);
  g_signal_connect (push, "failed", G_CALLBACK (on_failed), NULL);
  fetch ();
}

static void
on_activate (void)
{
  chat_window_present (window, app);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  push = push_relay_client_new (APP_ID, &error);
  if (!push || !chat_api_init (&error)) {
    g_printerr ("%s\n", error->message);
    return 1;
  }

  app = gtk_application_new (APP_ID, G_APPLICATION_DEFAULT_FLAGS);
  /* Time for the presses in the inbox to arrive, when there is no window to hold the app. */
  g_application_set_inactivity_timeout (G_APPLICATION (app), 3000);
  g_signal_connect (app, "startup", on_startup, NULL);
  g_signal_connect (app, "activate", on_activate, NULL);
  return g_application_run (G_APPLICATION (app), argc, argv);
}
