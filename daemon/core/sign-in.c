/* SignIn and SignOut. */
#include "config.h"

#include "core/account.h"
#include "core/app.h"
#include "core/checks.h"
#include "core/claims.h"
#include "core/limits.h"
#include "core/ports/notification-store.h"
#include "core/readers.h"
#include "core/reminders.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* What a SignIn is to change, worked out before anything is. */
typedef struct {
  Relay *relay;
  RelayApp *app; /* (nullable): a new one */
  RelayAppRecord record;
  RelayAccount *account;
  RelayCredential *credential;
  gboolean same_credential;
  gboolean moves;        /* from another account */
  const char *old_topic; /* (nullable): the own topic, where it follows the new user */
} Change;

static gboolean
check_room (const Change *change, GError **error)
{
  if (change->app == NULL && g_hash_table_size (change->relay->apps) >= RELAY_MAX_APPS) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("At most %d apps can be signed in. Sign one out."), RELAY_MAX_APPS);
    return FALSE;
  }
  return !change->moves || relay_account_check_room (change->account, change->app, NULL, error);
}

static void
carry_over (Change *change)
{
  const RelayApp *app = change->app;
  guint kept = RELAY_APP_MUTED;

  change->moves = app->account != change->account;
  change->same_credential = app->credential == change->credential;
  if (!change->moves)
    kept |= RELAY_APP_PROVEN | RELAY_APP_PERSON_ASKED;
  if (change->same_credential) {
    kept |= RELAY_APP_EXPIRY_TOLD;
    change->record.credential_key = app->credential_key;
    change->record.signed_in = app->signed_in;
  }
  change->record.flags |= app->flags & kept;

  /* Between two standard brokers, users/… is a topic like any other. */
  if (!g_str_equal (app->account->own_topic, change->account->own_topic) &&
      (!app->account->by_password || !change->account->by_password))
    change->old_topic = app->account->own_topic;
}

static const RelayTopicOptions *
find_own_subscription (const Change *change)
{
  return change->old_topic != NULL
             ? g_hash_table_lookup (change->app->subscriptions, change->old_topic)
             : NULL;
}

/* The new credential is kept under a key of its own, so that a failure or a crash at any point
 * leaves the database with one that is there. */
static gboolean
store_change (const Change *change, gint64 *inbox, GError **error)
{
  const RelayAppRecord *record = &change->record;
  const RelayTopicOptions *own = find_own_subscription (change);
  RelayStore *store = change->relay->context.store;
  RelaySecretStore *secrets = change->relay->context.secrets;
  gboolean stored;

  if (!change->same_credential && !secrets->put (secrets, record->credential_key, record->name,
                                                 change->credential->secret, error))
    return FALSE;

  relay_store_begin (store);
  if (change->moves)
    relay_store_remove_notifications (store, record->name, NULL);
  if (own != NULL) {
    relay_store_remove_subscription (store, record->name, change->old_topic);
    relay_store_save_subscription (store, record->name, change->account->own_topic, own);
  }
  *inbox = relay_store_save_app (store, record);
  stored = relay_store_commit (store, error);

  if (!change->same_credential && !stored)
    secrets->remove (secrets, record->credential_key);
  else if (!change->same_credential && change->app != NULL)
    secrets->remove (secrets, change->app->credential_key);
  return stored;
}

static void
follow_new_user (const Change *change)
{
  RelayApp *app = change->app;
  const RelayTopicOptions *own = find_own_subscription (change);

  if (own != NULL) {
    relay_app_put_subscription (app, change->account->own_topic, own);
    g_hash_table_remove (app->subscriptions, change->old_topic);
  }
  relay_claims_rename_topic (app, change->old_topic, change->account->own_topic);
}

static void
apply_change (const Change *change, gint64 inbox)
{
  RelayApp *app =
      change->app != NULL ? change->app : relay_app_new (change->relay, change->record.name);
  RelayCredential *credential = change->credential;
  RelayDesktop *desktop = change->relay->context.desktop;

  if (change->old_topic != NULL)
    follow_new_user (change);
  if (change->moves) {
    desktop->withdraw (desktop, app->name, NULL);
    /* Also without subscriptions: a reader learns from it that it faces another inbox. */
    app->subscriptions_changed = TRUE;
  }
  relay_app_apply_record (app, &change->record, inbox, change->account);

  if (!change->same_credential) {
    g_clear_pointer (&app->credential, relay_credential_unref);
    app->credential = relay_credential_ref (credential);
    relay_reminders_note_new_credential (app);
  }
  if (relay_app_is_active (app) &&
      (!change->same_credential || credential->verdict == RELAY_VERDICT_REFUSED))
    relay_backoff_hurry (&change->account->backoff);
  if (credential->verdict == RELAY_VERDICT_REFUSED)
    relay_credential_doubt (credential);
}

gboolean
relay_sign_in (Relay *self, const char *name, const RelaySignInOptions *options, GError **error)
{
  g_auto (RelaySignIn) login = {0};
  g_autoptr (RelayCredential) credential = NULL;
  g_autofree char *key = NULL;
  Change change = {.relay = self, .app = g_hash_table_lookup (self->apps, name)};
  gint64 inbox;

  if (!relay_check_app_name (name, error) || !relay_sign_in_parse (options, &login, error))
    return FALSE;

  key = g_uuid_string_random ();
  change.record = (RelayAppRecord){
      .name = name,
      .url = login.url,
      .project = login.project,
      .user_id = login.credential.user_id,
      .client_id = login.client_id,
      .kind = login.kind,
      .credential_key = key,
      .expires = login.credential.expires,
      .signed_in = relay_date (self),
      .flags = options->wake_for_credential ? RELAY_APP_WAKE_FOR_CREDENTIAL : 0,
  };
  change.account = relay_account_ensure (self, &change.record);
  credential = relay_account_share_credential (change.account, login.kind, login.credential.secret,
                                               login.credential.expires);
  change.credential = credential;
  if (credential->verdict == RELAY_VERDICT_ACCEPTED)
    change.record.flags |= RELAY_APP_PROVEN;
  if (change.app != NULL)
    carry_over (&change);

  if (!check_room (&change, error) || !store_change (&change, &inbox, error))
    return FALSE;
  apply_change (&change, inbox);
  return TRUE;
}

gboolean
relay_sign_out (Relay *self, const char *name, GError **error)
{
  RelayApp *app = g_hash_table_lookup (self->apps, name);
  g_autoptr (GError) cancelled = NULL;

  if (app == NULL)
    return relay_check_app_name (name, error);

  relay_store_begin (self->context.store);
  relay_store_erase_app (self->context.store, name);
  if (!relay_store_commit (self->context.store, error))
    return FALSE;
  self->context.secrets->remove (self->context.secrets, app->credential_key);
  self->context.desktop->withdraw (self->context.desktop, name, NULL);

  cancelled = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                   _ ("The app signed out meanwhile."));
  relay_claims_fail_all (app, cancelled);
  relay_readers_fail (app, NULL, cancelled);
  if (g_hash_table_size (app->subscriptions) > 0)
    self->listener->subscriptions_changed (name, self->user_data);
  self->listener->state_changed (name, RELAY_STATE_SIGNED_OUT, self->user_data);
  g_hash_table_remove (self->apps, name);
  return TRUE;
}
