/* Follows the notification server's name and signals, and posts to it.
 *
 * No call may start a server by the way. Early in a login the bus would start the wrong one, for
 * the whole session, and without a display the attempt blocks every program's notifications. Yet
 * some servers, such as dunst, are started in no other way. So the bus is asked to start one only
 * when a display has been there for a while, and no server has come.
 *
 * libnotify's calls block, so each post has a thread of its own. A click can overtake that thread,
 * so reports about unknown places, and about the one being replaced, are held until the post ends.
 * Nothing of libnotify outlives a post: its objects keep their ids when the server is restarted,
 * and would take the new server's clicks for their own. */
#include "config.h"

#include "notifications/server.h"

#include "notifications/launcher.h"
#include "util/bus.h"
#include "util/log.h"

#include <libnotify/notify.h>

#define MAX_HELD_REPORTS 64
#define IDENTIFY_RETRY_SECONDS 2
#define SUMMON_DELAY (10 * G_TIME_SPAN_SECOND)
/* GNOME's server is a go-between, which stays when the shell is restarted and its ids start over.
 */
#define GNOME_SHELL_NAME "org.gnome.Shell"

/* Reference-counted, atomically. */
typedef struct {
  GDBusConnection *bus;      /* (owned) */
  RelayContent *content;     /* (owned) */
  GCancellable *cancellable; /* (owned) */
  RelayPlace replaces;
  gboolean never_expires;
  RelayServer *server; /* (nullable): the main thread's, until the post is reported or abandoned */

  /* GDBus's thread notes the serial of the Notify call, and the id that its answer gives. */
  guint32 serial;
  int answered_id; /* (atomic) */

  /* The worker's, until it has pushed the post into `ended`. */
  GAsyncQueue *ended; /* (owned) */
  RelayPostResult result;
} Post;

struct RelayServer {
  const RelayNotifierContext *context;
  GDBusConnection *bus;
  const RelayServerEvents *events;
  gpointer user_data;
  guint watch;
  guint shell_watch;
  guint subscription;

  RelayServerState state;
  RelayServerQuirks quirks;
  char *owner; /* (nullable) */
  gboolean has_shell;
  GCancellable *identifying; /* (owned) (nullable) */
  guint identify_timer;

  GCancellable *summoning; /* (owned) */
  gint64 summon_at;
  gboolean has_display; /* at the last look */

  Post *post;               /* (owned) (nullable) */
  RelayReport *next_action; /* (owned) (nullable): its token has come */
  GQueue held;              /* (owned): RelayReport */
};

/* libnotify's state is global, and an abandoned post may still be using it. */
G_LOCK_DEFINE_STATIC (libnotify);

/* The name that a server's places have. Unique names start over with each bus, so it includes the
 * bus's own id. */
static char *
name_server (GDBusConnection *bus, const char *owner)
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

static RelayServerQuirks
look_up_quirks (const char *name, const char *version)
{
  if (g_str_equal (name, "gnome-shell"))
    return RELAY_SERVER_NEEDS_POSTER | RELAY_SERVER_RESTORES | RELAY_SERVER_HAS_QUIET_URGENCY |
           RELAY_SERVER_HIDES_RESIDENT;
  if (g_str_equal (name, "Plasma"))
    return RELAY_SERVER_NEEDS_POSTER | RELAY_SERVER_HAS_HISTORY | RELAY_SERVER_KEEPS_EXPIRED |
           (is_at_least (version, 6, 3) ? RELAY_SERVER_RESTORES : 0);
  if (g_str_equal (name, "SwayNotificationCenter"))
    return RELAY_SERVER_FEIGNS_REPLY;
  return g_str_equal (name, "cosmic-notifications") ? RELAY_SERVER_LACKS_ENTITIES : 0;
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

  report->place.server = name_server (self->bus, sender);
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
  gboolean is_being_replaced = self->post != NULL && report->place.id == self->post->replaces.id;

  if ((!is_being_replaced && self->events->reported (report, self->user_data)) ||
      self->post == NULL) {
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
  report->reason = reason;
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

static void identify (RelayServer *self);

static gboolean
on_identify_timer (gpointer user_data)
{
  RelayServer *self = user_data;

  self->identify_timer = 0;
  identify (self);
  return G_SOURCE_REMOVE;
}

/* One that does not say who it is, such as a shell that is still starting, counts as none. */
static void
on_information (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  RelayServer *self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);
  g_autofree char *server = NULL;
  const char *name, *version;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (reply == NULL) {
    relay_debug ("server-silent", NULL, "The notification server is not ready: %s", error->message);
    self->state = RELAY_SERVER_ABSENT;
    self->identify_timer = g_timeout_add_seconds (IDENTIFY_RETRY_SECONDS, on_identify_timer, self);
    relay_notifier_queue_reconcile (self->context);
    return;
  }
  g_variant_get (reply, "(&s&s&s&s)", &name, NULL, &version, NULL);
  server = name_server (self->bus, self->owner);
  self->quirks = look_up_quirks (name, version);
  self->state = RELAY_SERVER_READY;
  self->events->changed (server, self->user_data);
}

/* Gives up any earlier attempt, and makes one if the name has an owner. */
static void
identify (RelayServer *self)
{
  g_cancellable_cancel (self->identifying);
  g_clear_object (&self->identifying);
  g_clear_handle_id (&self->identify_timer, g_source_remove);
  if (self->owner == NULL)
    return;
  self->identifying = g_cancellable_new ();
  g_dbus_connection_call (self->bus, self->owner, RELAY_NOTIFICATIONS_PATH,
                          RELAY_NOTIFICATIONS_NAME, "GetServerInformation", NULL,
                          G_VARIANT_TYPE ("(ssss)"), G_DBUS_CALL_FLAGS_NO_AUTO_START, -1,
                          self->identifying, on_information, self);
}

static void
on_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer user_data)
{
  RelayServer *self = user_data;

  if (g_str_equal (name, GNOME_SHELL_NAME)) {
    self->has_shell = TRUE;
    return;
  }
  g_free (self->owner);
  self->owner = g_strdup (owner);
  identify (self);
}

static void
on_vanished (GDBusConnection *bus, const char *name, gpointer user_data)
{
  RelayServer *self = user_data;

  if (!g_str_equal (name, GNOME_SHELL_NAME))
    g_clear_pointer (&self->owner, g_free);
  else if (!self->has_shell || !(self->quirks & RELAY_SERVER_HAS_QUIET_URGENCY))
    return;
  self->state = RELAY_SERVER_ABSENT;
  identify (self);
  self->events->changed (NULL, self->user_data);
}

static guint
watch (RelayServer *self, const char *name)
{
  return g_bus_watch_name_on_connection (self->bus, name, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                         on_appeared, on_vanished, self, NULL);
}

void
relay_server_set_listening (RelayServer *self, gboolean listening)
{
  if (listening && self->watch == 0) {
    self->shell_watch = watch (self, GNOME_SHELL_NAME);
    self->watch = watch (self, RELAY_NOTIFICATIONS_NAME);
    self->subscription = g_dbus_connection_signal_subscribe (
        self->bus, RELAY_NOTIFICATIONS_NAME, RELAY_NOTIFICATIONS_NAME, NULL,
        RELAY_NOTIFICATIONS_PATH, NULL, G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);
  } else if (!listening && self->watch != 0) {
    g_clear_handle_id (&self->shell_watch, g_bus_unwatch_name);
    g_clear_handle_id (&self->watch, g_bus_unwatch_name);
    g_dbus_connection_signal_unsubscribe (self->bus, self->subscription);
    g_clear_pointer (&self->owner, g_free);
    self->has_shell = FALSE;
    self->state = RELAY_SERVER_UNKNOWN;
    identify (self);
  }
}

RelayServerState
relay_server_get_state (const RelayServer *self)
{
  return self->state;
}

RelayServerQuirks
relay_server_get_quirks (const RelayServer *self)
{
  return self->quirks;
}

/* Looks for a display, and starts a server if the task's data says that the last look found one. */
static void
summon_in_thread (GTask *task, gpointer bus, gpointer had_display, GCancellable *cancellable)
{
  gboolean has_display = relay_session_may_start_server (bus);

  if (has_display && had_display != NULL)
    relay_start_service (bus, RELAY_NOTIFICATIONS_NAME);
  g_task_return_boolean (task, has_display);
}

static void
on_summoned (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  RelayServer *self = user_data;
  g_autoptr (GError) error = NULL;
  gboolean has_display = g_task_propagate_boolean (G_TASK (result), &error);

  if (error != NULL)
    return;
  /* Only the first wait is short: a start that has brought no server is unlikely to next time. */
  self->summon_at = relay_notifier_now (self->context) +
                    (has_display && !self->has_display ? SUMMON_DELAY : G_TIME_SPAN_MINUTE);
  self->has_display = has_display;
  relay_notifier_queue_reconcile (self->context);
}

void
relay_server_summon (RelayServer *self, gint64 *wake_at)
{
  g_autoptr (GTask) task = NULL;

  if (self->owner != NULL)
    return;
  if (self->summon_at <= relay_notifier_now (self->context)) {
    self->summon_at = RELAY_NEVER;
    task = g_task_new (self->bus, self->summoning, on_summoned, self);
    g_task_set_task_data (task, GINT_TO_POINTER (self->has_display), NULL);
    g_task_run_in_thread (task, summon_in_thread);
  }
  *wake_at = MIN (*wake_at, self->summon_at);
}

/* From here to work(), the code runs on the post's thread. */

static GDBusMessage *
call_get_capabilities (Post *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GDBusMessage) call =
      g_dbus_message_new_method_call (RELAY_NOTIFICATIONS_NAME, RELAY_NOTIFICATIONS_PATH,
                                      RELAY_NOTIFICATIONS_NAME, "GetCapabilities");

  g_dbus_message_set_flags (call, G_DBUS_MESSAGE_FLAGS_NO_AUTO_START);
  return g_dbus_connection_send_message_with_reply_sync (
      self->bus, call, G_DBUS_SEND_MESSAGE_FLAGS_NONE, -1, NULL, cancellable, error);
}

/* libnotify's own call would start a server, and tells neither who answered, nor a failure from an
 * empty list. */
static GStrv
ask_capabilities (Post *self)
{
  g_autoptr (GDBusMessage) reply =
      call_get_capabilities (self, self->cancellable, &self->result.error);
  GStrv capabilities;

  if (reply == NULL || g_dbus_message_to_gerror (reply, &self->result.error))
    return NULL;
  if (!g_str_equal (g_dbus_message_get_signature (reply), "as")) {
    self->result.error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                                              "its capabilities are not a list of strings");
    return NULL;
  }
  self->result.place.server = name_server (self->bus, g_dbus_message_get_sender (reply));
  g_variant_get (g_dbus_message_get_body (reply), "(^as)", &capabilities);
  return capabilities;
}

/* Quotes stay as they are: several servers know no entities but these. Where there are none, a
 * look-alike of `<` keeps text from becoming a tag. */
static char *
escape_markup (const char *text, RelayServerQuirks quirks)
{
  GString *escaped = g_string_new (text);

  if (quirks & RELAY_SERVER_LACKS_ENTITIES) {
    g_string_replace (escaped, "<", "\uff1c", 0);
  } else {
    g_string_replace (escaped, "&", "&amp;", 0);
    g_string_replace (escaped, "<", "&lt;", 0);
    g_string_replace (escaped, ">", "&gt;", 0);
  }
  return g_string_free (escaped, FALSE);
}

static NotifyNotification *
new_with_text (const RelayContent *content, const char *const *capabilities,
               RelayServerQuirks quirks)
{
  g_autofree char *text = NULL;

  if (content->body != NULL && !g_strv_contains (capabilities, "body")) {
    text = g_strconcat (content->summary, ": ", content->body, NULL);
    return notify_notification_new (text, NULL, NULL);
  }
  if (content->body != NULL && g_strv_contains (capabilities, "body-markup"))
    text = escape_markup (content->body, quirks);
  return notify_notification_new (content->summary, text != NULL ? text : content->body, NULL);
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

static NotifyUrgency
get_urgency (const RelayContent *content, RelayServerQuirks quirks)
{
  /* Not elsewhere: Plasma shows a popup all the same, and then keeps it out of the history. */
  if (content->quiet && (quirks & RELAY_SERVER_HAS_QUIET_URGENCY))
    return NOTIFY_URGENCY_LOW;
  return content->critical ? NOTIFY_URGENCY_CRITICAL : NOTIFY_URGENCY_NORMAL;
}

static NotifyNotification *
build (const Post *self, const char *const *capabilities)
{
  const RelayContent *content = self->content;
  RelayServerQuirks quirks = self->result.quirks;
  NotifyNotification *notification = new_with_text (content, capabilities, quirks);
  /* libnotify 0.8.4 and later send `icon-name` as the image, which GNOME draws beside the icon. */
  gboolean has_app_icon =
      g_object_class_find_property (G_OBJECT_GET_CLASS (notification), "app-icon") != NULL;
  g_autofree char *image =
      content->image_path != NULL ? g_filename_to_uri (content->image_path, NULL, NULL) : NULL;

  g_object_set (notification, has_app_icon ? "app-icon" : "icon-name", content->icon, NULL);
  notify_notification_set_app_name (notification, content->app_name);
  notify_notification_set_urgency (notification, get_urgency (content, quirks));
  set_hint (notification, "desktop-entry", content->desktop_id);
  set_hint (notification, "image-path", image);
  if (content->quiet)
    notify_notification_set_hint (notification, "suppress-sound", g_variant_new_boolean (TRUE));
  else if (g_strv_contains (capabilities, "sound"))
    set_hint (notification, "sound-name", content->sound);
  /* Without it, one in Plasma's history has no actions, and on Cinnamon a click on one deletes
   * those of all our apps. */
  if (!(quirks & RELAY_SERVER_HIDES_RESIDENT))
    notify_notification_set_hint (notification, "resident", g_variant_new_boolean (TRUE));
  if (self->never_expires)
    notify_notification_set_timeout (notification, NOTIFY_EXPIRES_NEVER);
  if (g_strv_contains (capabilities, "actions"))
    add_actions (notification, content, self->result.has_reply_field);

  /* libnotify's property takes no more than an int does. */
  if (g_strcmp0 (self->replaces.server, self->result.place.server) == 0 &&
      self->replaces.id <= G_MAXINT)
    g_object_set (notification, "id", (int) self->replaces.id, NULL);
  return notification;
}

static void
post_clear (gpointer data)
{
  Post *self = data;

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

/* A filter on the connection, which sees the answer to Notify even after libnotify has given up. */
static GDBusMessage *
note_answer (GDBusConnection *bus, GDBusMessage *message, gboolean incoming, gpointer user_data)
{
  Post *self = user_data;
  guint32 id;

  if (!incoming && g_strcmp0 (g_dbus_message_get_member (message), "Notify") == 0) {
    self->serial = g_dbus_message_get_serial (message);
  } else if (incoming && self->serial != 0 &&
             g_dbus_message_get_reply_serial (message) == self->serial &&
             g_str_equal (g_dbus_message_get_signature (message), "u")) {
    g_variant_get (g_dbus_message_get_body (message), "(u)", &id);
    g_atomic_int_set (&self->answered_id, (int) id);
  }
  return message;
}

/* A server that has frozen shows the notification when it thaws, and that must stay ours. Servers
 * answer in order, so once a later call is answered there is no more to wait for. */
static void
wait_for_late_answer (Post *self)
{
  for (gboolean is_frozen = TRUE; is_frozen;) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GDBusMessage) reply = call_get_capabilities (self, NULL, &error);

    is_frozen = reply == NULL && g_error_matches (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
  }
  if (g_atomic_int_get (&self->answered_id) != 0)
    g_clear_error (&self->result.error);
}

static void
show (Post *self, const char *const *capabilities)
{
  RelayPostResult *result = &self->result;
  g_autoptr (GObject) notification = NULL;
  guint filter;

  /* Until libnotify has reached the server, even the unref of a notification tries to. */
  if (!notify_get_server_info (NULL, NULL, NULL, NULL)) {
    result->error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE,
                                         "it does not answer GetServerInformation");
    return;
  }
  if (g_cancellable_set_error_if_cancelled (self->cancellable, &result->error))
    return;

  if (g_strv_contains (capabilities, "persistence"))
    result->quirks |= RELAY_SERVER_KEEPS_EXPIRED;
  result->has_reply_field = g_strv_contains (capabilities, "inline-reply") &&
                            !(result->quirks & RELAY_SERVER_FEIGNS_REPLY) &&
                            relay_buttons_have_reply (self->content->buttons);
  notification = G_OBJECT (build (self, capabilities));
  filter = g_dbus_connection_add_filter (self->bus, note_answer, g_atomic_rc_box_acquire (self),
                                         post_unref);
  notify_notification_show (NOTIFY_NOTIFICATION (notification), &result->error);
  if (g_error_matches (result->error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    wait_for_late_answer (self);
  g_dbus_connection_remove_filter (self->bus, filter);
  result->place.id = (guint32) g_atomic_int_get (&self->answered_id);
}

static gpointer
work (gpointer data)
{
  g_autoptr (GTask) task = data;
  Post *self = g_task_get_task_data (task);
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_auto (GStrv) capabilities = NULL;

  self->result.forbidden =
      self->content->app != NULL && !relay_app_may_notify (self->bus, self->content->app);
  if (!self->result.forbidden)
    capabilities = ask_capabilities (self);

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

/* With `finished` false, it abandons the post. Either way, a typed reply may be among the reports
 * that were held. */
static void
end_post (RelayServer *self, gboolean finished)
{
  Post *post = g_steal_pointer (&self->post);

  post->server = NULL;
  if (finished) {
    self->quirks |= post->result.quirks & RELAY_SERVER_KEEPS_EXPIRED;
    /* A server that works may exit when it is idle, and is then started again at once. */
    if (post->result.place.id != 0 && self->summon_at != RELAY_NEVER)
      self->summon_at = 0;
    self->events->posted (&post->result, self->user_data);
  } else {
    g_cancellable_cancel (post->cancellable);
  }
  post_unref (post);
  while (!g_queue_is_empty (&self->held))
    take_report (self, g_queue_pop_head (&self->held));
}

static void
on_ended (GObject *source, GAsyncResult *result, gpointer user_data)
{
  const Post *post = user_data;

  if (post->server != NULL)
    end_post (post->server, TRUE);
}

void
relay_server_post (RelayServer *self, const RelayPostRequest *request)
{
  Post *post = g_atomic_rc_box_new (Post);
  GTask *task = g_task_new (NULL, NULL, on_ended, post);

  *post = (Post){
      .bus = g_object_ref (self->bus),
      .content = relay_content_ref (request->content),
      .cancellable =
          request->cancellable != NULL ? g_object_ref (request->cancellable) : g_cancellable_new (),
      .never_expires = request->never_expires,
      .server = self,
      .ended = g_async_queue_new (),
      .result.quirks = self->quirks,
  };
  if (request->replaces != NULL)
    post->replaces = (RelayPlace){g_strdup (request->replaces->server), request->replaces->id};
  self->post = post;
  g_task_set_task_data (task, g_atomic_rc_box_acquire (post), post_unref);
  g_thread_unref (g_thread_new ("notify", work, task));
}

gboolean
relay_server_wait_for_post (RelayServer *self, GTimeSpan time)
{
  if (self->post != NULL && g_async_queue_timeout_pop (self->post->ended, MAX (time, 0)) != NULL)
    end_post (self, TRUE);
  return self->post == NULL;
}

RelayServer *
relay_server_new (const RelayNotifierContext *context, const RelayServerEvents *events,
                  gpointer user_data)
{
  RelayServer *self = g_new (RelayServer, 1);

  *self =
      (RelayServer){context, context->bus, events, user_data, .summoning = g_cancellable_new ()};
  return self;
}

void
relay_server_free (RelayServer *self)
{
  if (self->post != NULL)
    end_post (self, FALSE);
  relay_server_set_listening (self, FALSE);
  g_clear_pointer (&self->next_action, report_free);
  g_cancellable_cancel (self->summoning);
  g_object_unref (self->summoning);
  g_free (self);
}
