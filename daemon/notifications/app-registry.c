/* Finds an app's policy by name, and loads and saves them all. */
#include "notifications/app-registry.h"

struct RelayAppRegistry {
  const RelayNotifierContext *context;
  RelayPoster *poster;
  GPtrArray *apps;     /* (owned): RelayAppPolicy */
  GHashTable *by_name; /* (owned): the same, borrowed */
};

RelayAppPolicy *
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

void
relay_app_registry_remove (RelayAppRegistry *self, const char *app)
{
  RelayAppPolicy *policy = relay_app_registry_ensure (self, app);

  relay_app_policy_leave_account (policy);
  relay_poster_remove_app (self->poster, policy);
  g_hash_table_remove (self->by_name, app);
  g_ptr_array_remove (self->apps, policy);
}

const GPtrArray *
relay_app_registry_list (const RelayAppRegistry *self)
{
  return self->apps;
}

gboolean
relay_app_registry_is_dirty (const RelayAppRegistry *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_is_dirty (self->apps->pdata[i]))
      return TRUE;
  }
  return FALSE;
}

void
relay_app_registry_write (RelayAppRegistry *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    if (relay_app_policy_is_dirty (self->apps->pdata[i]))
      relay_app_policy_write (self->apps->pdata[i]);
  }
}

gboolean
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

gboolean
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

RelayAppRegistry *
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

void
relay_app_registry_free (RelayAppRegistry *self)
{
  for (guint i = 0; i < self->apps->len; i++)
    clear_crashes (((RelayAppPolicy *) self->apps->pdata[i])->tray);
  relay_app_registry_save (self, NULL);
  g_hash_table_unref (self->by_name);
  g_ptr_array_unref (self->apps);
  g_free (self);
}
