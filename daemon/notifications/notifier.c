/* The desktop's port and methods. Each hands its work to the app's policy, and one reconcile then
 * posts, announces and saves. Badges and the daemon's own notices, which belong to no one app, are
 * kept here. */
#include "config.h"

#include "notifications/notifier.h"

#include "notifications/launcher.h"
#include "notifications/poster.h"
#include "push-relay-error.h"
#include "relay-names.h"
#include "util/app-name.h"
#include "util/log.h"

#include <glib/gi18n-lib.h>

/* A dock that shows badges owns this name. Plasma and several docks follow its signal. */
#define DOCK_NAME "com.canonical.Unity"

typedef struct {
  RelayDesktop interface;
  RelayNotifierContext context; /* owns its bus, images, timer and table */
  RelayResponder *responder;    /* (owned) */
  RelayPoster *poster;          /* (owned) */
  GPtrArray *apps;              /* (owned): RelayAppPolicy */

  GHashTable *badges; /* (owned): app → the count that was announced, which is not 0 */
  guint dock_watch;   /* while there are badges */

  RelayAppPolicy *own; /* (owned): its tray has the notices */
  GHashTable *notices; /* (owned): key → the text that the person was told */
  GHashTable *alerted[RELAY_ALERT_DISK_FULL + 1]; /* (owned): the apps that have raised each */

  RelayMessage *offered; /* (owned) (nullable): a copy of the batch's latest message */
  gint64 save_at;
  GTimeSpan save_delay; /* after failures */
  gboolean unflushed;
} Notifier;

static RelayAppPolicy *
ensure_app (RelayDesktop *desktop, const char *app)
{
  Notifier *self = (Notifier *) desktop;
  RelayAppPolicy *policy = g_hash_table_lookup (self->context.apps, app);

  if (policy == NULL) {
    policy = relay_app_policy_new (&self->context, app);
    g_ptr_array_add (self->apps, policy);
    g_hash_table_insert (self->context.apps, (char *) relay_app_policy_get_app (policy), policy);
    relay_poster_add_app (self->poster, policy);
  }
  return policy;
}

/* The number on a launcher is the sum over the app's profiles. */
static void
announce_badge (Notifier *self, const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);
  g_autoptr (RelayDesktopFile) file = relay_desktop_file_find (app);
  g_autofree char *uri = g_strdup_printf ("application://%s.desktop", file != NULL ? file->id : id);
  GHashTableIter iter;
  gpointer name, count;
  gint64 sum = 0;

  g_hash_table_iter_init (&iter, self->badges);
  while (g_hash_table_iter_next (&iter, &name, &count)) {
    if (relay_app_name_has_id (name, id))
      sum += GPOINTER_TO_UINT (count);
  }
  g_dbus_connection_emit_signal (
      self->context.bus, NULL, RELAY_OBJECT_PATH, DOCK_NAME ".LauncherEntry", "Update",
      g_variant_new_parsed ("(%s, {'count': <%x>, 'count-visible': <%b>})", uri, sum, sum > 0),
      NULL);
}

static void
on_dock_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer user_data)
{
  Notifier *self = user_data;
  GHashTableIter iter;
  gpointer app;

  g_hash_table_iter_init (&iter, self->badges);
  while (g_hash_table_iter_next (&iter, &app, NULL))
    announce_badge (self, app);
}

static void
update_badge (Notifier *self, const RelayAppPolicy *policy)
{
  const char *app = relay_app_policy_get_app (policy);
  guint32 count = relay_app_policy_get_badge (policy);

  if (count == GPOINTER_TO_UINT (g_hash_table_lookup (self->badges, app)))
    return;
  if (count > 0)
    g_hash_table_insert (self->badges, g_strdup (app), GUINT_TO_POINTER (count));
  else
    g_hash_table_remove (self->badges, app);
  announce_badge (self, app);

  if (g_hash_table_size (self->badges) == 0)
    g_clear_handle_id (&self->dock_watch, g_bus_unwatch_name);
  else if (self->dock_watch == 0)
    self->dock_watch =
        g_bus_watch_name_on_connection (self->context.bus, DOCK_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                        on_dock_appeared, NULL, self, NULL);
}

static gboolean
is_dirty (const Notifier *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_is_dirty (self->apps->pdata[i]))
      return TRUE;
  }
  return FALSE;
}

static void
write_batch (RelayDesktop *desktop)
{
  const GPtrArray *apps = ((Notifier *) desktop)->apps;

  for (guint i = 0; i < apps->len; i++)
    relay_app_policy_write (apps->pdata[i]);
}

static void
end_batch (RelayDesktop *desktop, gboolean stored)
{
  Notifier *self = (Notifier *) desktop;

  g_clear_pointer (&self->offered, relay_message_copy_unref);
  if (is_dirty (self))
    relay_notifier_queue_reconcile (&self->context);
  for (guint i = 0; i < self->apps->len; i++)
    relay_app_policy_end_write (self->apps->pdata[i], stored);
  if (stored)
    self->save_at = self->save_delay = 0;
}

/* What is committed outlasts the daemon, if not a power cut, without waiting for the disk. After a
 * failure, the next call tries it all again. */
static void
commit (Notifier *self)
{
  g_autoptr (GError) error = NULL;

  if (!is_dirty (self))
    return;
  relay_store_begin_unflushed (self->context.store);
  write_batch (&self->interface);
  end_batch (&self->interface, relay_store_commit (self->context.store, &error));
  self->unflushed = TRUE;
  if (error == NULL)
    return;

  if (self->save_delay == 0)
    relay_message ("notifications-not-stored", NULL,
                   "Cannot store the state of notifications for now: %s", error->message);
  self->save_delay = relay_notifier_next_delay (self->save_delay);
  self->save_at = relay_notifier_now (&self->context) + self->save_delay;
}

static void
flush (Notifier *self)
{
  if (self->unflushed)
    relay_store_flush (self->context.store, NULL);
  self->unflushed = FALSE;
}

static void
save (Notifier *self)
{
  commit (self);
  flush (self);
}

static void
reconcile (gpointer user_data)
{
  Notifier *self = user_data;
  const RelayNotifierContext *context = &self->context;
  gint64 wake_at = RELAY_NEVER;

  /* This comes first: if the daemon is killed before the id of a post is stored, the next run can
   * neither answer nor withdraw that notification. */
  if (self->save_at <= relay_notifier_now (context))
    commit (self);

  relay_responder_reconcile (self->responder, &wake_at);
  relay_poster_reconcile (self->poster, &wake_at);
  for (guint i = 0; i < self->apps->len; i++) {
    RelayAppPolicy *app = self->apps->pdata[i];
    gboolean status_changed = relay_app_policy_reconcile (app, &wake_at);

    update_badge (self, app);
    if (status_changed && context->listener != NULL)
      context->listener->status_changed (relay_app_policy_get_app (app), context->listener_data);
  }

  if (is_dirty (self))
    wake_at = MIN (wake_at, self->save_at);
  else if (!relay_poster_is_posting (self->poster))
    flush (self);
  context->clock->set_timer (context->reconcile, wake_at);
}

static void
wake (RelayDesktop *desktop, const char *app)
{
  relay_app_wake (((Notifier *) desktop)->context.bus, app);
}

static void
set_listener (RelayDesktop *desktop, const RelayDesktopListener *listener, gpointer user_data)
{
  ((Notifier *) desktop)->context.listener = listener;
  ((Notifier *) desktop)->context.listener_data = user_data;
}

static void
offer (RelayDesktop *desktop, const char *app, gint64 inbox, const RelayTopicOptions *options,
       RelayArrival *arrival)
{
  relay_app_policy_offer (ensure_app (desktop, app), inbox, options, arrival,
                          &((Notifier *) desktop)->offered);
}

static void
set_notice (RelayDesktop *desktop, const char *key, const char *summary, const char *body)
{
  Notifier *self = (Notifier *) desktop;
  RelayTray *tray = relay_app_policy_get_tray (self->own);
  g_autofree char *text = summary != NULL ? g_strconcat (summary, "\n", body, NULL) : NULL;

  if (g_strcmp0 (text, g_hash_table_lookup (self->notices, key)) == 0)
    return;
  g_hash_table_insert (self->notices, g_strdup (key), g_steal_pointer (&text));
  if (summary != NULL)
    relay_tray_add_notice (tray, key, relay_content_new_for_notice (key, summary, body));
  else
    relay_tray_withdraw_kind (tray, RELAY_NOTIFICATION_NOTICE, key);
}

/* For an alert that is one notice, however many apps raise it. */
static void
set_shared_alert (Notifier *self, const char *app, RelayAlert alert, gboolean raised)
{
  GHashTable *apps = self->alerted[alert];

  if (raised ? !g_hash_table_add (apps, g_strdup (app)) : !g_hash_table_remove (apps, app))
    return;
  raised = g_hash_table_size (apps) > 0;
  if (alert == RELAY_ALERT_KEYRING_LOCKED)
    set_notice (&self->interface, RELAY_KEYRING_NOTICE, raised ? _ ("Unlock your keyring") : NULL,
                _ ("Apps whose sign-in is kept there get no new messages until you do."));
  else
    set_notice (&self->interface, "disk-full", raised ? _ ("Your disk is full") : NULL,
                _ ("Apps get no new messages until there is room to store them."));
}

static void
set_alert (RelayDesktop *desktop, const char *name, RelayAlert alert, gboolean raised)
{
  RelayAppPolicy *app = ensure_app (desktop, name);

  if (alert == RELAY_ALERT_SIGN_IN)
    relay_app_policy_set_sign_in_due (app, raised);
  else if (!raised || alert == RELAY_ALERT_DISK_FULL || !relay_app_policy_is_silenced (app))
    set_shared_alert ((Notifier *) desktop, name, alert, raised);
}

static void
on_cannot_start (const char *name, gpointer user_data)
{
  RelayAppPolicy *app = g_hash_table_lookup (((Notifier *) user_data)->context.apps, name);
  RelayDesktopStatus status;

  if (app == NULL)
    return;
  relay_app_policy_read_status (app, &status);
  relay_tray_add_notice (relay_app_policy_get_tray (app), "cannot-start",
                         relay_content_new_for_cannot_start (name, status.name));
}

static void
signed_in (RelayDesktop *desktop, const char *app, RelayAccountChange change)
{
  relay_app_policy_signed_in (ensure_app (desktop, app), change);
  if (change != RELAY_SAME_ACCOUNT)
    set_shared_alert ((Notifier *) desktop, app, RELAY_ALERT_KEYRING_LOCKED, FALSE);
  save ((Notifier *) desktop);
}

static void
session_ended (RelayDesktop *desktop, const char *app)
{
  relay_app_policy_clear_messages (ensure_app (desktop, app));
  save ((Notifier *) desktop);
}

static void
signed_out (RelayDesktop *desktop, const char *name)
{
  Notifier *self = (Notifier *) desktop;
  RelayAppPolicy *app = ensure_app (desktop, name);

  set_shared_alert (self, name, RELAY_ALERT_KEYRING_LOCKED, FALSE);
  set_shared_alert (self, name, RELAY_ALERT_DISK_FULL, FALSE);
  relay_responder_forget (self->responder, name);
  relay_app_policy_leave_account (app);
  update_badge (self, app);
  relay_poster_remove_app (self->poster, app);
  g_hash_table_remove (self->context.apps, name);
  g_ptr_array_remove (self->apps, app);
}

static void
read_status (RelayDesktop *desktop, const char *app, RelayDesktopStatus *status)
{
  relay_app_policy_read_status (ensure_app (desktop, app), status);
}

static gboolean
is_focused (RelayDesktop *desktop, const char *app)
{
  return relay_app_policy_is_focused (ensure_app (desktop, app));
}

static void
resumed (RelayDesktop *desktop)
{
  relay_notifier_queue_reconcile (&((Notifier *) desktop)->context);
}

gboolean
relay_desktop_set_muted (RelayDesktop *desktop, const char *app, gboolean muted, guint32 seconds,
                         GError **error)
{
  gint64 date = relay_notifier_date (&((Notifier *) desktop)->context);
  gint64 until = muted && seconds > 0 ? (date + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC + seconds : 0;

  if (!relay_app_policy_save_mute (ensure_app (desktop, app), muted, until, error))
    return FALSE;
  save ((Notifier *) desktop);
  return TRUE;
}

gboolean
relay_desktop_set_badge (RelayDesktop *desktop, const char *app, guint32 count, GError **error)
{
  return relay_app_policy_save_badge (ensure_app (desktop, app), count, error);
}

gboolean
relay_desktop_set_buttons (RelayDesktop *desktop, const char *app, const char *category,
                           const RelayButton *buttons, gsize count, GError **error)
{
  RelayStore *store = ((Notifier *) desktop)->context.store;
  g_autoptr (GVariant) packed = relay_buttons_new (buttons, count);
  gboolean has_room;

  relay_store_begin (store);
  has_room = count == 0 || relay_store_count_other_categories (store, app, category) <
                               RELAY_MAX_BUTTON_CATEGORIES;
  if (has_room)
    relay_store_save_buttons (store, app, category, packed);
  if (!relay_store_commit (store, error))
    return FALSE;

  if (!has_room)
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("An app can have buttons for at most %d categories. Remove one."),
                 RELAY_MAX_BUTTON_CATEGORIES);
  return has_room;
}

void
relay_desktop_withdraw (RelayDesktop *desktop, const char *app, const RelayMatch *match)
{
  relay_queue_withdraw (relay_app_policy_get_queue (ensure_app (desktop, app)), match);
  save ((Notifier *) desktop);
}

void
relay_desktop_set_focused (RelayDesktop *desktop, const char *app, const char *caller,
                           gboolean focused)
{
  relay_app_policy_set_focused (ensure_app (desktop, app), caller, focused);
}

void
relay_desktop_set_visible (RelayDesktop *desktop, const char *app, const char *caller,
                           RelayMatch *match)
{
  relay_app_policy_set_visible (ensure_app (desktop, app), caller, match);
}

void
relay_desktop_caller_left (RelayDesktop *desktop, const char *caller)
{
  const GPtrArray *apps = ((Notifier *) desktop)->apps;

  for (guint i = 0; i < apps->len; i++) {
    relay_app_policy_set_visible (apps->pdata[i], caller, NULL);
    relay_app_policy_set_focused (apps->pdata[i], caller, FALSE);
  }
}

gboolean
relay_desktop_is_busy (RelayDesktop *desktop)
{
  Notifier *self = (Notifier *) desktop;

  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_has_callers (self->apps->pdata[i]) ||
        relay_app_policy_get_badge (self->apps->pdata[i]) > 0)
      return TRUE;
  }
  return relay_poster_is_busy (self->poster) || relay_responder_is_busy (self->responder);
}

static void
load_settings (const char *app, const RelayNotificationSettings *settings, gpointer desktop)
{
  relay_app_policy_load_settings (ensure_app (desktop, app), settings);
}

static void
load_notification (const char *app, const RelayNotificationRecord *record, gpointer desktop)
{
  relay_app_policy_load_notification (ensure_app (desktop, app), record);
}

static void
load_count (const char *app, const RelayTopicCount *count, gpointer desktop)
{
  relay_queue_load_count (relay_app_policy_get_queue (ensure_app (desktop, app)), count);
}

static void
load (Notifier *self)
{
  static const RelayNotificationVisitor visitor = {load_settings, load_notification, load_count};
  g_autoptr (GError) error = NULL;

  relay_store_begin (self->context.store);
  relay_store_load_notifications (self->context.store, &visitor, self);
  if (!relay_store_commit (self->context.store, &error))
    relay_message ("notifications-not-read", NULL, "Cannot read the stored notifications: %s",
                   error->message);

  /* The daemon may have ended between storing a mute and dropping what waited. */
  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_is_silenced (self->apps->pdata[i]))
      relay_queue_drop_waiting (relay_app_policy_get_queue (self->apps->pdata[i]), "muted");
    relay_notifier_queue_reconcile (&self->context);
  }
}

RelayDesktop *
relay_notifier_new (GDBusConnection *bus, RelayStore *store, RelayClock *clock,
                    RelayConnector *connector)
{
  Notifier *self = g_new0 (Notifier, 1);

  self->interface = (RelayDesktop){
      .wake = wake,
      .set_listener = set_listener,
      .offer = offer,
      .write_batch = write_batch,
      .end_batch = end_batch,
      .signed_in = signed_in,
      .session_ended = session_ended,
      .signed_out = signed_out,
      .set_alert = set_alert,
      .set_notice = set_notice,
      .read_status = read_status,
      .is_focused = is_focused,
      .resumed = resumed,
  };
  self->context = (RelayNotifierContext){
      .bus = g_object_ref (bus),
      .store = store,
      .clock = clock,
      .images = relay_images_new (clock, connector),
      .reconcile = clock->new_timer (clock, reconcile, self),
      .apps = g_hash_table_new (g_str_hash, g_str_equal),
  };
  self->responder = relay_responder_new (&self->context, on_cannot_start, self);
  self->poster = relay_poster_new (&self->context, self->responder);
  self->apps = g_ptr_array_new_with_free_func ((GDestroyNotify) relay_app_policy_free);
  self->badges = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->own = relay_app_policy_new (&self->context, RELAY_COMMAND_APP);
  self->notices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (gsize i = 0; i < G_N_ELEMENTS (self->alerted); i++)
    self->alerted[i] = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  relay_poster_add_app (self->poster, self->own);
  load (self);
  return &self->interface;
}

void
relay_desktop_free (RelayDesktop *desktop)
{
  Notifier *self = (Notifier *) desktop;

  self->context.listener = NULL;
  relay_poster_free (self->poster);
  relay_responder_free (self->responder);
  save (self);
  relay_app_policy_free (self->own);
  g_hash_table_unref (self->context.apps);
  g_ptr_array_unref (self->apps);

  for (gsize i = 0; i < G_N_ELEMENTS (self->alerted); i++)
    g_hash_table_unref (self->alerted[i]);
  g_hash_table_unref (self->notices);
  g_clear_handle_id (&self->dock_watch, g_bus_unwatch_name);
  g_hash_table_unref (self->badges);
  relay_images_free (self->context.images);
  self->context.clock->free_timer (self->context.reconcile);
  g_object_unref (self->context.bus);
  g_free (self);
}
