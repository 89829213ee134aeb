/* The calls that touch an app's notifications, and the click that comes back from one. */
#include "core/account.h"
#include "core/app.h"
#include "core/ports/notification-store.h"
#include "core/readers.h"

gboolean
relay_set_muted (Relay *self, const char *name, gboolean muted, GError **error)
{
  RelayApp *app = relay_app_find (self, name, error);

  if (app == NULL)
    return FALSE;
  relay_account_poke (app->account);
  return relay_app_save_flags (
      app, muted ? app->flags | RELAY_APP_MUTED : app->flags & ~(guint) RELAY_APP_MUTED, error);
}

gboolean
relay_set_focused (Relay *self, const char *name, const char *caller, gboolean focused,
                   GError **error)
{
  RelayApp *app = relay_app_find (self, name, error);

  if (app == NULL)
    return FALSE;
  if (focused)
    g_hash_table_add (app->focus, g_strdup (caller));
  else
    g_hash_table_remove (app->focus, caller);
  relay_account_poke (app->account);
  return TRUE;
}

gboolean
relay_withdraw (Relay *self, const char *name, const char *tag, GError **error)
{
  if (relay_app_find (self, name, error) == NULL)
    return FALSE;

  relay_store_begin (self->context.store);
  relay_store_remove_notifications (self->context.store, name, tag);
  if (!relay_store_commit (self->context.store, error))
    return FALSE;
  self->context.desktop->withdraw (self->context.desktop, name, tag);
  return TRUE;
}

void
relay_notification_opened (Relay *self, const char *name, const RelayMessage *message)
{
  RelayApp *app = g_hash_table_lookup (self->apps, name);
  g_autoptr (GError) error = NULL;

  if (app == NULL)
    return;

  relay_store_begin (self->context.store);
  relay_store_append (self->context.store, app->inbox, message, TRUE);
  if (!relay_store_commit (self->context.store, &error)) {
    g_message ("Cannot tell %s which notification was clicked: %s", name, error->message);
    return;
  }
  relay_readers_note_entries (app);
  relay_account_poke (app->account);
}
