/* Changes an app's stored settings, and notes which changes show in its status. */
#include "notifications/app-settings.h"

#include "notifications/launcher.h"

#define NO_BADGE (-1)

void
relay_app_settings_init (RelayAppSettings *self, const RelayNotifierContext *context,
                         const char *app)
{
  *self = (RelayAppSettings){.context = context, .app = g_strdup (app), .batch_badge = NO_BADGE};
}

void
relay_app_settings_clear (RelayAppSettings *self)
{
  g_free (self->app);
  g_free (self->name);
}

void
relay_app_settings_load (RelayAppSettings *self, const RelayNotificationSettings *stored)
{
  self->stored = *stored;
  self->stored.muted_until = CLAMP (stored->muted_until, 0, G_MAXINT64 / G_USEC_PER_SEC / 2);
}

gboolean
relay_app_settings_is_muted (const RelayAppSettings *self, gint64 date)
{
  return self->stored.muted &&
         (self->stored.muted_until == 0 || date < self->stored.muted_until * G_USEC_PER_SEC);
}

static void
note_status_change (RelayAppSettings *self)
{
  self->status_changed = TRUE;
  relay_notifier_queue_reconcile (self->context);
}

static void
apply (RelayAppSettings *self, const RelayNotificationSettings *next)
{
  if (next->muted != self->stored.muted || next->muted_until != self->stored.muted_until ||
      next->badge != self->stored.badge)
    note_status_change (self);
  self->stored = *next;
}

static void
mark_dirty (RelayAppSettings *self)
{
  self->dirty = TRUE;
  relay_notifier_queue_reconcile (self->context);
}

GDesktopAppInfo *
relay_app_settings_check_desktop_file (RelayAppSettings *self)
{
  GDesktopAppInfo *info = relay_app_load_desktop_file (self->app);
  char *name = g_utf8_make_valid (info != NULL ? g_app_info_get_name (G_APP_INFO (info)) : "", -1);
  gboolean uninstalled = info == NULL && self->stored.had_desktop_file;

  if (uninstalled != self->uninstalled || (self->name != NULL && !g_str_equal (name, self->name)))
    note_status_change (self);
  g_free (self->name);
  self->name = name;
  self->uninstalled = uninstalled;

  if (info != NULL && !self->stored.had_desktop_file) {
    self->stored.had_desktop_file = TRUE;
    mark_dirty (self);
  }
  return info;
}

static gboolean
save (RelayAppSettings *self, const RelayNotificationSettings *next, GError **error)
{
  /* Apps repeat these calls, and each commit waits for the disk. */
  if (!self->dirty && next->muted == self->stored.muted &&
      next->muted_until == self->stored.muted_until && next->badge == self->stored.badge)
    return TRUE;

  relay_store_begin (self->context->store);
  relay_store_save_notification_settings (self->context->store, self->app, next);
  if (!relay_store_commit (self->context->store, error))
    return FALSE;
  self->dirty = FALSE;
  apply (self, next);
  return TRUE;
}

gboolean
relay_app_settings_save_mute (RelayAppSettings *self, gboolean muted, gint64 until, GError **error)
{
  RelayNotificationSettings next = self->stored;

  next.muted = muted;
  next.muted_until = until;
  return save (self, &next, error);
}

gboolean
relay_app_settings_save_badge (RelayAppSettings *self, guint32 badge, GError **error)
{
  RelayNotificationSettings next = self->stored;

  next.badge = badge;
  return save (self, &next, error);
}

void
relay_app_settings_set_batch_badge (RelayAppSettings *self, guint32 badge)
{
  self->batch_badge = badge != self->stored.badge ? (gint64) badge : NO_BADGE;
}

void
relay_app_settings_set_asked_to_sign_in (RelayAppSettings *self, gboolean asked)
{
  self->stored.asked_to_sign_in = asked;
  mark_dirty (self);
}

void
relay_app_settings_leave_account (RelayAppSettings *self)
{
  RelayNotificationSettings next = self->stored;

  if (next.badge == 0 && !next.asked_to_sign_in)
    return;
  next.badge = 0;
  next.asked_to_sign_in = FALSE;
  apply (self, &next);
  mark_dirty (self);
}

gboolean
relay_app_settings_reconcile (RelayAppSettings *self, gint64 *wake_at)
{
  gboolean changed = self->status_changed;

  self->status_changed = FALSE;
  if (self->stored.muted_until != 0) {
    gint64 left = self->stored.muted_until * G_USEC_PER_SEC - relay_notifier_date (self->context);

    if (left > 0) {
      *wake_at = MIN (*wake_at, relay_notifier_now (self->context) + left);
    } else {
      self->stored.muted = FALSE;
      self->stored.muted_until = 0;
      self->dirty = changed = TRUE;
    }
  }
  return changed;
}

gboolean
relay_app_settings_is_dirty (const RelayAppSettings *self)
{
  return self->dirty || self->batch_badge != NO_BADGE;
}

static RelayNotificationSettings
with_batch_badge (const RelayAppSettings *self)
{
  RelayNotificationSettings next = self->stored;

  if (self->batch_badge != NO_BADGE)
    next.badge = (guint32) self->batch_badge;
  return next;
}

void
relay_app_settings_write (RelayAppSettings *self)
{
  RelayNotificationSettings next = with_batch_badge (self);

  if (relay_app_settings_is_dirty (self))
    relay_store_save_notification_settings (self->context->store, self->app, &next);
}

void
relay_app_settings_end_write (RelayAppSettings *self, gboolean stored)
{
  RelayNotificationSettings next = with_batch_badge (self);

  if (stored) {
    apply (self, &next);
    self->dirty = FALSE;
  }
  self->batch_badge = NO_BADGE;
}
