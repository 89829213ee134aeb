/* The desktop's port and methods: each hands its work to the app's policy, and one reconcile then
 * announces, posts and saves. */
#include "config.h"

#include "notifications/notifier.h"

#include "notifications/launcher.h"
#include "notifications/poster.h"
#include "notifications/tray.h"
#include "push-relay-error.h"
#include "relay-names.h"
#include "util/app-name.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

typedef struct RelayBadges RelayBadges;

/* A dock that shows badges owns this name. */
#define DOCK_NAME "com.canonical.Unity"

struct RelayBadges {
  GDBusConnection *bus; /* (owned) */
  GHashTable *counts;   /* (owned): app → its count, which is not 0 */
  guint dock_watch;     /* while there are counts */
};

static void
announce (RelayBadges *self, const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);
  g_autofree char *uri = g_strdup_printf ("application://%s.desktop", id);
  GHashTableIter iter;
  gpointer name, count;
  gint64 sum = 0;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, &name, &count)) {
    if (relay_app_name_has_id (name, id))
      sum += GPOINTER_TO_UINT (count);
  }
  g_dbus_connection_emit_signal (
      self->bus, NULL, RELAY_OBJECT_PATH, DOCK_NAME ".LauncherEntry", "Update",
      g_variant_new_parsed ("(%s, {'count': <%x>, 'count-visible': <%b>})", uri, sum, sum > 0),
      NULL);
}

static void
on_dock_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer user_data)
{
  RelayBadges *self = user_data;
  GHashTableIter iter;
  gpointer app;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, &app, NULL))
    announce (self, app);
}

/* If that is a change, it announces the sum over the app's profiles. */
static void
relay_badges_set (RelayBadges *self, const char *app, guint32 count)
{
  if (count == GPOINTER_TO_UINT (g_hash_table_lookup (self->counts, app)))
    return;
  if (count > 0)
    g_hash_table_insert (self->counts, g_strdup (app), GUINT_TO_POINTER (count));
  else
    g_hash_table_remove (self->counts, app);
  announce (self, app);

  if (g_hash_table_size (self->counts) == 0)
    g_clear_handle_id (&self->dock_watch, g_bus_unwatch_name);
  else if (self->dock_watch == 0)
    self->dock_watch = g_bus_watch_name_on_connection (
        self->bus, DOCK_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE, on_dock_appeared, NULL, self, NULL);
}

static gboolean
relay_badges_is_empty (const RelayBadges *self)
{
  return g_hash_table_size (self->counts) == 0;
}

static RelayBadges *
relay_badges_new (GDBusConnection *bus)
{
  RelayBadges *self = g_new0 (RelayBadges, 1);

  self->bus = g_object_ref (bus);
  self->counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

static void
relay_badges_free (RelayBadges *self)
{
  g_clear_handle_id (&self->dock_watch, g_bus_unwatch_name);
  g_hash_table_unref (self->counts);
  g_object_unref (self->bus);
  g_free (self);
}

typedef struct RelayAppRegistry RelayAppRegistry;

struct RelayAppRegistry {
  const RelayNotifierContext *context;
  RelayPoster *poster;
  GPtrArray *apps;     /* (owned): RelayAppPolicy */
  GHashTable *by_name; /* (owned): the same, borrowed */
};

static RelayAppPolicy *
relay_app_registry_ensure (RelayAppRegistry *self, const char *app)
{
  RelayAppPolicy *policy = g_hash_table_lookup (self->by_name, app);

  if (policy == NULL) {
    policy = relay_app_policy_new (self->context, app);
    g_ptr_array_add (self->apps, policy);
    g_hash_table_insert (self->by_name, policy->settings.app, policy);
    relay_poster_add_app (self->poster, policy);
  }
  return policy;
}

/* For an app that the store has erased. Its notifications are withdrawn. */
static void
relay_app_registry_remove (RelayAppRegistry *self, const char *app)
{
  RelayAppPolicy *policy = relay_app_registry_ensure (self, app);

  relay_app_policy_leave_account (policy);
  relay_poster_remove_app (self->poster, policy);
  g_hash_table_remove (self->by_name, app);
  g_ptr_array_remove (self->apps, policy);
}

/* RelayAppPolicy items, borrowed. */
static const GPtrArray *
relay_app_registry_list (const RelayAppRegistry *self)
{
  return self->apps;
}

static gboolean
relay_app_registry_is_dirty (const RelayAppRegistry *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_is_dirty (self->apps->pdata[i]))
      return TRUE;
  }
  return FALSE;
}

/* Inside a transaction, whose outcome the second call gives. That returns whether anything had
 * changed. */
static void
relay_app_registry_write (RelayAppRegistry *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_is_dirty (self->apps->pdata[i]))
      relay_app_policy_write (self->apps->pdata[i]);
  }
}

static gboolean
relay_app_registry_end_write (RelayAppRegistry *self, gboolean stored)
{
  gboolean changed = FALSE;

  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_is_dirty (self->apps->pdata[i])) {
      relay_app_policy_end_write (self->apps->pdata[i], stored);
      changed = TRUE;
    }
  }
  return changed;
}

/* Commits what has changed. After a failure, the next call tries it all again. */
static gboolean
relay_app_registry_save (RelayAppRegistry *self, GError **error)
{
  gboolean stored;

  if (!relay_app_registry_is_dirty (self))
    return TRUE;
  relay_store_begin (self->context->store);
  relay_app_registry_write (self);
  stored = relay_store_commit (self->context->store, error);
  relay_app_registry_end_write (self, stored);
  return stored;
}

static void
load_settings (const char *app, const RelayNotificationSettings *settings, gpointer self)
{
  relay_app_settings_load (&relay_app_registry_ensure (self, app)->settings, settings);
}

static void
load_notification (const char *app, const RelayNotificationRecord *record, gpointer self)
{
  relay_tray_load (relay_app_registry_ensure (self, app)->tray, record);
}

static void
load_count (const char *app, const RelayTopicCount *count, gpointer self)
{
  relay_summary_load (relay_app_registry_ensure (self, app)->summary, count);
}

/* Loads what was stored, and hands each policy to `poster`, now and later. */
static RelayAppRegistry *
relay_app_registry_new (const RelayNotifierContext *context, RelayPoster *poster)
{
  static const RelayNotificationVisitor visitor = {load_settings, load_notification, load_count};
  RelayAppRegistry *self = g_new (RelayAppRegistry, 1);
  g_autoptr (GError) error = NULL;

  *self = (RelayAppRegistry){
      .context = context,
      .poster = poster,
      .apps = g_ptr_array_new_with_free_func ((GDestroyNotify) relay_app_policy_free),
      .by_name = g_hash_table_new (g_str_hash, g_str_equal),
  };
  relay_store_begin (context->store);
  relay_store_load_notifications (context->store, &visitor, self);
  if (!relay_store_commit (context->store, &error))
    g_message ("Cannot read the stored notifications: %s", error->message);

  /* The daemon may have ended between storing a mute and dropping what waited. */
  for (guint i = 0; i < self->apps->len; i++) {
    const RelayAppPolicy *app = self->apps->pdata[i];

    if (relay_app_settings_is_muted (&app->settings, relay_notifier_date (context)))
      relay_queue_drop_waiting (app->queue);
  }
  return self;
}

static void
clear_crashes (RelayTray *tray)
{
  const GPtrArray *items = relay_tray_get_items (tray);

  for (guint i = 0; i < items->len; i++) {
    if (relay_notification_is_pending (items->pdata[i]))
      relay_tray_clear_crashes (tray, items->pdata[i]);
  }
}

/* Saves what has changed. The poster may be gone by then. */
static void
relay_app_registry_free (RelayAppRegistry *self)
{
  for (guint i = 0; i < self->apps->len; i++)
    clear_crashes (((RelayAppPolicy *) self->apps->pdata[i])->tray);
  relay_app_registry_save (self, NULL);
  g_hash_table_unref (self->by_name);
  g_ptr_array_unref (self->apps);
  g_free (self);
}

/* While posts follow one another, what they changed is committed this often. */
#define SAVE_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  RelayDesktop interface;
  RelayNotifierContext context; /* owns its bus, images and timer */
  RelayResponder *responder;    /* (owned) */
  RelayPoster *poster;          /* (owned) */
  RelayAppRegistry *apps;       /* (owned) */
  RelayBadges *badges;          /* (owned) */

  RelayAppPolicy *own;     /* (owned): for the keyring's alert, and never stored */
  GHashTable *locked_apps; /* (owned): the names of those that the alert is for */

  RelayMessage *offered; /* (owned) (nullable): a copy of the batch's latest message */
  gint64 saved_at;
  GTimeSpan save_delay; /* after failures */
} Notifier;

static RelayAppPolicy *
ensure_app (RelayDesktop *desktop, const char *app)
{
  return relay_app_registry_ensure (((Notifier *) desktop)->apps, app);
}

static void
save (Notifier *self)
{
  g_autoptr (GError) error = NULL;

  self->saved_at = relay_notifier_now (&self->context);
  if (relay_app_registry_save (self->apps, &error)) {
    self->save_delay = 0;
    return;
  }
  if (self->save_delay == 0)
    g_message ("Cannot store the state of notifications for now: %s", error->message);
  self->save_delay = relay_notifier_next_delay (self->save_delay);
}

static gint64
get_save_time (const Notifier *self)
{
  if (!relay_app_registry_is_dirty (self->apps))
    return RELAY_NEVER;
  return self->saved_at +
         MAX (self->save_delay, relay_poster_is_posting (self->poster) ? SAVE_INTERVAL : 0);
}

static void
reconcile (gpointer user_data)
{
  Notifier *self = user_data;
  const RelayNotifierContext *context = &self->context;
  const GPtrArray *apps = relay_app_registry_list (self->apps);
  gint64 wake_at = RELAY_NEVER;

  relay_responder_reconcile (self->responder, &wake_at);
  relay_poster_reconcile (self->poster, &wake_at);
  for (guint i = 0; i < apps->len; i++) {
    RelayAppSettings *settings = &((RelayAppPolicy *) apps->pdata[i])->settings;

    if (!relay_app_settings_reconcile (settings, &wake_at))
      continue;
    relay_badges_set (self->badges, settings->app, settings->stored.badge);
    if (context->listener != NULL)
      context->listener->status_changed (settings->app, context->listener_data);
  }

  if (get_save_time (self) <= relay_notifier_now (context))
    save (self);
  context->clock->set_timer (context->reconcile, MIN (wake_at, get_save_time (self)));
}

static void
wake (RelayDesktop *desktop, const char *app)
{
  relay_app_start (((Notifier *) desktop)->context.bus, app);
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
  if (options->flags & (RELAY_TOPIC_NOTIFY | RELAY_TOPIC_SILENT_WITHDRAWS))
    relay_app_policy_offer (ensure_app (desktop, app), inbox, options, arrival,
                            &((Notifier *) desktop)->offered);
}

static void
write_batch (RelayDesktop *desktop)
{
  relay_app_registry_write (((Notifier *) desktop)->apps);
}

static void
end_batch (RelayDesktop *desktop, gboolean stored)
{
  Notifier *self = (Notifier *) desktop;

  g_clear_pointer (&self->offered, relay_message_copy_unref);
  if (relay_app_registry_end_write (self->apps, stored))
    relay_notifier_queue_reconcile (&self->context);
  if (stored)
    self->save_delay = 0;
}

static void
set_keyring_alert (Notifier *self, const char *app, gboolean raised)
{
  gboolean was_raised = g_hash_table_size (self->locked_apps) > 0;

  if (raised)
    g_hash_table_add (self->locked_apps, g_strdup (app));
  else
    g_hash_table_remove (self->locked_apps, app);

  if (raised && !was_raised)
    relay_app_policy_add_alert (self->own, RELAY_NOTIFICATION_KEYRING);
  else if (was_raised && g_hash_table_size (self->locked_apps) == 0)
    relay_app_policy_withdraw_alert (self->own, RELAY_NOTIFICATION_KEYRING);
}

static void
set_alert (RelayDesktop *desktop, const char *name, RelayAlert alert, gboolean raised)
{
  Notifier *self = (Notifier *) desktop;
  RelayAppPolicy *app = ensure_app (desktop, name);

  if (raised &&
      (app->settings.uninstalled ||
       relay_app_settings_is_muted (&app->settings, relay_notifier_date (&self->context))))
    return;

  if (alert == RELAY_ALERT_KEYRING_LOCKED) {
    set_keyring_alert (self, name, raised);
  } else if (!raised != !app->settings.stored.asked_to_sign_in) {
    relay_app_settings_set_asked_to_sign_in (&app->settings, raised);
    if (raised)
      relay_app_policy_add_alert (app, RELAY_NOTIFICATION_SIGN_IN);
    else
      relay_app_policy_withdraw_alert (app, RELAY_NOTIFICATION_SIGN_IN);
  }
}

static void
signed_in (RelayDesktop *desktop, const char *name, gboolean new_account)
{
  Notifier *self = (Notifier *) desktop;
  RelayAppPolicy *app = ensure_app (desktop, name);
  g_autoptr (GDesktopAppInfo) info = relay_app_settings_check_desktop_file (&app->settings);

  if (new_account) {
    relay_app_policy_leave_account (app);
    set_keyring_alert (self, name, FALSE);
  }
  save (self);
}

static void
signed_out (RelayDesktop *desktop, const char *app)
{
  Notifier *self = (Notifier *) desktop;

  set_keyring_alert (self, app, FALSE);
  relay_responder_forget (self->responder, app);
  relay_badges_set (self->badges, app, 0);
  relay_app_registry_remove (self->apps, app);
}

static void
read_status (RelayDesktop *desktop, const char *app, RelayDesktopStatus *status)
{
  RelayAppSettings *settings = &ensure_app (desktop, app)->settings;
  g_autoptr (GDesktopAppInfo) info = relay_app_settings_check_desktop_file (settings);
  gboolean muted = relay_app_settings_is_muted (settings, relay_notifier_date (settings->context));

  *status = (RelayDesktopStatus){
      .muted = muted,
      .muted_until = muted ? settings->stored.muted_until : 0,
      .badge = settings->stored.badge,
      .name = settings->name,
      .uninstalled = settings->uninstalled,
  };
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
  RelayAppPolicy *policy = ensure_app (desktop, app);
  gint64 date = relay_notifier_date (policy->settings.context);
  gint64 until = muted && seconds > 0 ? (date + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC + seconds : 0;

  if (!relay_app_settings_save_mute (&policy->settings, muted, until, error))
    return FALSE;
  if (muted) {
    relay_queue_drop_waiting (policy->queue);
    save ((Notifier *) desktop);
  }
  return TRUE;
}

gboolean
relay_desktop_set_badge (RelayDesktop *desktop, const char *app, guint32 count, GError **error)
{
  return relay_app_settings_save_badge (&ensure_app (desktop, app)->settings, count, error);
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
  relay_app_policy_withdraw (ensure_app (desktop, app), match);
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
  const GPtrArray *apps = relay_app_registry_list (((Notifier *) desktop)->apps);

  for (guint i = 0; i < apps->len; i++) {
    relay_app_policy_set_visible (apps->pdata[i], caller, NULL);
    relay_app_policy_set_focused (apps->pdata[i], caller, FALSE);
  }
}

gboolean
relay_desktop_is_busy (RelayDesktop *desktop)
{
  Notifier *self = (Notifier *) desktop;
  const GPtrArray *apps = relay_app_registry_list (self->apps);

  for (guint i = 0; i < apps->len; i++) {
    if (relay_app_policy_has_callers (apps->pdata[i]))
      return TRUE;
  }
  return relay_poster_is_busy (self->poster) || relay_responder_is_busy (self->responder) ||
         !relay_badges_is_empty (self->badges);
}

RelayDesktop *
relay_notifier_new (GDBusConnection *bus, RelayStore *store, RelayClock *clock,
                    RelayConnector *connector)
{
  Notifier *self = g_new0 (Notifier, 1);
  const GPtrArray *apps;

  self->interface = (RelayDesktop){
      .wake = wake,
      .set_listener = set_listener,
      .offer = offer,
      .write_batch = write_batch,
      .end_batch = end_batch,
      .signed_in = signed_in,
      .signed_out = signed_out,
      .set_alert = set_alert,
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
  };
  self->responder = relay_responder_new (&self->context);
  self->poster = relay_poster_new (&self->context, self->responder);
  self->apps = relay_app_registry_new (&self->context, self->poster);
  self->badges = relay_badges_new (bus);
  self->own = relay_app_policy_new (&self->context, RELAY_COMMAND_APP);
  self->locked_apps = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  relay_poster_add_app (self->poster, self->own);

  apps = relay_app_registry_list (self->apps);
  for (guint i = 0; i < apps->len; i++) {
    const RelayAppSettings *settings = &((RelayAppPolicy *) apps->pdata[i])->settings;

    relay_badges_set (self->badges, settings->app, settings->stored.badge);
  }
  if (apps->len > 0)
    relay_notifier_queue_reconcile (&self->context);
  return &self->interface;
}

void
relay_desktop_free (RelayDesktop *desktop)
{
  Notifier *self = (Notifier *) desktop;

  self->context.listener = NULL;
  relay_poster_free (self->poster);
  relay_responder_free (self->responder);
  /* A click on it would reach nobody. */
  relay_app_policy_withdraw_alert (self->own, RELAY_NOTIFICATION_KEYRING);
  relay_app_policy_free (self->own);
  relay_app_registry_free (self->apps);

  g_hash_table_unref (self->locked_apps);
  relay_badges_free (self->badges);
  relay_images_free (self->context.images);
  self->context.clock->free_timer (self->context.reconcile);
  g_object_unref (self->context.bus);
  g_free (self);
}
