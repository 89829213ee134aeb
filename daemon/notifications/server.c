/* Follows the notification server's name and signals, and posts to it. */
#include "config.h"

#include "notifications/server.h"

#include "notifications/content.h"

#include <libnotify/notify.h>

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

struct RelayPost {
  GDBusConnection *bus;      /* (owned) */
  RelayContent *content;     /* (owned) */
  GCancellable *cancellable; /* (owned) */
  RelayPlace replaces;
  gboolean replaced_is_old;

  /* The main thread's. */
  RelayPostFunc done; /* (nullable): until it is called, or the post is freed */
  gpointer user_data;

  /* The worker's, until it has pushed the post into `ended`. */
  GAsyncQueue *ended; /* (owned) */
  RelayPostResult result;
};

/* libnotify's state is global, and an abandoned post may still be using it. */
G_LOCK_DEFINE_STATIC (libnotify);

/* libnotify's own call tells neither who answered, nor a failure from an empty list. */
static GStrv
ask_capabilities (RelayPost *self)
{
  g_autoptr (GDBusMessage) call =
      g_dbus_message_new_method_call (RELAY_NOTIFICATIONS_NAME, RELAY_NOTIFICATIONS_PATH,
                                      RELAY_NOTIFICATIONS_NAME, "GetCapabilities");
  g_autoptr (GDBusMessage) reply = g_dbus_connection_send_message_with_reply_sync (
      self->bus, call, G_DBUS_SEND_MESSAGE_FLAGS_NONE, -1, NULL, self->cancellable,
      &self->result.error);
  GStrv capabilities;

  if (reply == NULL || g_dbus_message_to_gerror (reply, &self->result.error))
    return NULL;
  if (!g_str_equal (g_dbus_message_get_signature (reply), "as")) {
    self->result.error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                                              "its capabilities are not a list of strings");
    return NULL;
  }
  self->result.place.server = relay_server_name_new (self->bus, g_dbus_message_get_sender (reply));
  g_variant_get (g_dbus_message_get_body (reply), "(^as)", &capabilities);
  return capabilities;
}

/* Quotes stay as they are: several servers know no entities but these. */
static char *
escape_markup (const char *text)
{
  GString *escaped = g_string_new (text);

  g_string_replace (escaped, "&", "&amp;", 0);
  g_string_replace (escaped, "<", "&lt;", 0);
  g_string_replace (escaped, ">", "&gt;", 0);
  return g_string_free (escaped, FALSE);
}

static NotifyNotification *
new_with_text (const RelayContent *content, const char *const *capabilities)
{
  g_autofree char *text = NULL;

  if (content->body != NULL && !g_strv_contains (capabilities, "body")) {
    text = g_strconcat (content->summary, ": ", content->body, NULL);
    return notify_notification_new (text, NULL, content->icon);
  }
  if (content->body != NULL && g_strv_contains (capabilities, "body-markup"))
    text = escape_markup (content->body);
  return notify_notification_new (content->summary, text != NULL ? text : content->body,
                                  content->icon);
}

static void
set_hint (NotifyNotification *notification, const char *name, const char *value)
{
  if (value != NULL)
    notify_notification_set_hint (notification, name, g_variant_new_string (value));
}

static void
ignore_action (NotifyNotification *notification, char *action, gpointer user_data)
{
}

static void
add_action (NotifyNotification *notification, const char *key, const char *label)
{
  notify_notification_add_action (notification, key, label, ignore_action, NULL, NULL);
}

static void
add_actions (NotifyNotification *notification, const RelayContent *content, gboolean takes_reply)
{
  RelayButton button;

  if (content->click_label != NULL)
    add_action (notification, RELAY_CLICK_KEY, content->click_label);
  for (gsize i = 0; relay_buttons_get (content->buttons, i, &button); i++) {
    g_autofree char *key = relay_button_dup_key (&button);

    add_action (notification, button.reply && takes_reply ? RELAY_REPLY_KEY : key, button.label);
    if (button.reply && takes_reply && *button.placeholder != '\0')
      set_hint (notification, "x-kde-reply-placeholder-text", button.placeholder);
  }
}

gboolean
relay_post_awaits_expiry (RelayServerQuirks quirks, GVariant *buttons)
{
  return (quirks & RELAY_SERVER_REPLACES_UNSEEN) && relay_buttons_have_reply (buttons);
}

static NotifyUrgency
get_urgency (const RelayContent *content, RelayServerQuirks quirks)
{
  /* Not elsewhere: Plasma shows a popup all the same, and then keeps it out of the history. */
  if (content->quiet && (quirks & RELAY_SERVER_DROPS_WITH_POSTER))
    return NOTIFY_URGENCY_LOW;
  return content->critical ? NOTIFY_URGENCY_CRITICAL : NOTIFY_URGENCY_NORMAL;
}

static NotifyNotification *
build (const RelayContent *content, const char *const *capabilities, RelayServerQuirks quirks)
{
  NotifyNotification *notification = new_with_text (content, capabilities);
  g_autofree char *image =
      content->image_path != NULL ? g_filename_to_uri (content->image_path, NULL, NULL) : NULL;

  notify_notification_set_app_name (notification, content->app_name);
  notify_notification_set_urgency (notification, get_urgency (content, quirks));
  set_hint (notification, "desktop-entry", content->desktop_id);
  set_hint (notification, "image-path", image);
  if (content->quiet)
    notify_notification_set_hint (notification, "suppress-sound", g_variant_new_boolean (TRUE));
  else if (g_strv_contains (capabilities, "sound"))
    set_hint (notification, "sound-name", content->sound);
  if ((quirks & RELAY_SERVER_NEEDS_RESIDENT) &&
      (content->quiet || !relay_post_awaits_expiry (quirks, content->buttons)))
    notify_notification_set_hint (notification, "resident", g_variant_new_boolean (TRUE));
  if (g_strv_contains (capabilities, "actions"))
    add_actions (notification, content, g_strv_contains (capabilities, "inline-reply"));
  return notification;
}

/* News must pop up. Where a replacement may go unseen in the history, it is posted as a new one,
 * and the tray closes the old. */
static gboolean
may_replace_in_place (const RelayPost *self)
{
  /* libnotify's property takes no more than an int does. */
  if (g_strcmp0 (self->replaces.server, self->result.place.server) != 0 ||
      self->replaces.id > G_MAXINT)
    return FALSE;
  return !(self->result.quirks & RELAY_SERVER_NEEDS_RESIDENT) || !self->replaced_is_old ||
         self->content->quiet;
}

static void
show (RelayPost *self, const char *const *capabilities)
{
  RelayPostResult *result = &self->result;
  g_autoptr (GObject) notification = NULL;
  g_autofree char *name = NULL;
  g_autofree char *version = NULL;
  int id = 0;

  /* Until libnotify has reached the server, even the unref of a notification tries to. */
  if (!notify_get_server_info (&name, NULL, &version, NULL)) {
    result->error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE,
                                         "it does not answer GetServerInformation");
    return;
  }
  if (g_cancellable_set_error_if_cancelled (self->cancellable, &result->error))
    return;

  result->quirks = relay_server_get_quirks (name, version);
  if (g_strv_contains (capabilities, "persistence"))
    result->quirks |= RELAY_SERVER_KEEPS_EXPIRED;
  notification = G_OBJECT (build (self->content, capabilities, result->quirks));
  if (may_replace_in_place (self))
    g_object_set (notification, "id", (int) self->replaces.id, NULL);
  if (notify_notification_show (NOTIFY_NOTIFICATION (notification), &result->error))
    g_object_get (notification, "id", &id, NULL);
  result->place.id = (guint32) id;
}

static gpointer
work (gpointer data)
{
  g_autoptr (GTask) task = data;
  RelayPost *self = g_task_get_task_data (task);
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_auto (GStrv) capabilities = ask_capabilities (self);

  g_main_context_push_thread_default (context);
  if (capabilities != NULL) {
    G_LOCK (libnotify);
    notify_init (GETTEXT_PACKAGE);
    show (self, (const char *const *) capabilities);
    notify_uninit ();
    G_UNLOCK (libnotify);
  }
  /* GDBus releases what libnotify subscribed to from this context. */
  while (g_main_context_iteration (context, FALSE))
    continue;
  g_main_context_pop_thread_default (context);

  g_async_queue_push (self->ended, self);
  g_task_return_boolean (task, TRUE);
  return NULL;
}

static void
post_clear (gpointer data)
{
  RelayPost *self = data;

  g_object_unref (self->bus);
  relay_content_unref (self->content);
  g_object_unref (self->cancellable);
  g_async_queue_unref (self->ended);
  g_free (self->replaces.server);
  g_free (self->result.place.server);
  g_clear_error (&self->result.error);
}

static void
post_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, post_clear);
}

static void
report_result (RelayPost *self)
{
  RelayPostFunc done = self->done;

  self->done = NULL;
  if (done != NULL)
    done (&self->result, self->user_data);
}

static void
on_ended (GObject *source, GAsyncResult *result, gpointer self)
{
  report_result (self);
}

RelayPost *
relay_post_start (GDBusConnection *bus, const RelayPostRequest *request, RelayPostFunc done,
                  gpointer user_data)
{
  RelayPost *self = g_atomic_rc_box_new0 (RelayPost);
  GTask *task = g_task_new (NULL, NULL, on_ended, self);

  self->bus = g_object_ref (bus);
  self->content = relay_content_ref (request->content);
  self->cancellable = g_object_ref (request->cancellable);
  self->ended = g_async_queue_new ();
  self->done = done;
  self->user_data = user_data;
  if (request->replaces != NULL)
    self->replaces = (RelayPlace){g_strdup (request->replaces->server), request->replaces->id};
  self->replaced_is_old = request->replaced_is_old;

  g_task_set_task_data (task, g_atomic_rc_box_acquire (self), post_unref);
  g_thread_unref (g_thread_new ("notify", work, task));
  return self;
}

void
relay_post_wait (RelayPost *self, GTimeSpan time)
{
  if (g_async_queue_timeout_pop (self->ended, (guint64) time) != NULL)
    report_result (self);
}

void
relay_post_free (RelayPost *self)
{
  g_cancellable_cancel (self->cancellable);
  self->done = NULL;
  post_unref (self);
}
