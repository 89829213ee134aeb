/* Posts one notification, in the form that the server can show.
 *
 * Nothing of libnotify outlives a post. Its objects keep their ids when the server is restarted,
 * and would then take the new server's clicks for their own; server.c listens in their place. */
#include "config.h"

#include "notifications/post.h"

#include "notifications/buttons.h"

#include <libnotify/notify.h>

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
report (RelayPost *self)
{
  RelayPostFunc done = self->done;

  self->done = NULL;
  if (done != NULL)
    done (&self->result, self->user_data);
}

static void
on_ended (GObject *source, GAsyncResult *result, gpointer self)
{
  report (self);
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
    report (self);
}

void
relay_post_free (RelayPost *self)
{
  g_cancellable_cancel (self->cancellable);
  self->done = NULL;
  post_unref (self);
}
