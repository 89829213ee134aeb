/* Works out all that a SignIn changes, stores it, and only then applies it. */
#include "core/app/sign-in.h"

#include "core/account/topic-quota.h"

typedef struct {
  const RelayContext *context;
  const RelayRegistration *old;      /* (nullable) */
  RelaySubscriptions *subscriptions; /* (nullable) */
  RelayAppRecord record;
  RelayAccount *account;
  RelayCredential *credential;
  gboolean same_credential;
  RelayUserChange user_change;
} Change;

static void
carry_over (Change *change)
{
  const RelayRegistration *old = change->old;
  const RelayAccountInfo *from = old->member->account;
  const RelayAccountInfo *to = relay_account_get_info (change->account);
  gboolean same_user = g_str_equal (from->user_id, to->user_id);

  change->same_credential = old->member->credential == change->credential;
  if (from == to)
    change->record.flags |= old->record.flags & RELAY_APP_PROVEN;
  if (change->same_credential) {
    change->record.flags |= old->record.flags & RELAY_APP_EXPIRY_TOLD;
    change->record.credential_key = old->record.credential_key;
    change->record.signed_in = old->record.signed_in;
  }
  change->record.data_marker = old->record.data_marker;

  change->user_change.clears_join =
      *old->record.provider != '\0' &&
      (*change->record.provider == '\0' || !same_user || !g_str_equal (from->project, to->project));
  if (!same_user && (from->kind->has_own_topic || to->kind->has_own_topic)) {
    change->user_change.old_own_topic = from->own_topic;
    change->user_change.new_own_topic = to->own_topic;
  }
}

/* The key of a secret that would still do if the new one never reached the keyring. */
static const char *
get_predecessor (const Change *change)
{
  const RelayRegistration *old = change->old;

  return old != NULL && old->account == change->account && old->record.kind == change->record.kind
             ? old->record.credential_key
             : NULL;
}

/* The new credential is kept under a key of its own, so that a failure or a crash at any point
 * leaves the database with one that is there. */
static gboolean
store_change (const Change *change, gint64 *inbox, GError **error)
{
  const RelayAppRecord *record = &change->record;
  RelayStore *store = change->context->store;
  RelaySecretStore *secrets = change->context->secrets;
  gboolean stored;

  if (!change->same_credential && !secrets->put (secrets, record->credential_key, record->name,
                                                 change->credential->secret, error))
    return FALSE;

  relay_store_begin (store);
  if (change->subscriptions != NULL)
    relay_subscriptions_write_user_change (change->subscriptions, &change->user_change);
  *inbox = relay_store_save_app (store, record);
  stored = relay_store_commit (store, error);

  if (!change->same_credential && !stored)
    secrets->remove (secrets, record->credential_key);
  else if (!change->same_credential && change->old != NULL)
    secrets->remove (secrets, change->old->record.credential_key);
  return stored;
}

static gboolean
check_quota (const Change *change, GError **error)
{
  return change->old == NULL || change->old->account == change->account ||
         relay_topic_quota_check (relay_account_get_info (change->account), change->old->member,
                                  NULL, FALSE, error);
}

RelayApp *
relay_app_sign_in (const RelayAppEnvironment *environment, RelayAccounts *accounts, RelayApp *app,
                   const char *name, const RelaySignInOptions *options, GError **error)
{
  g_auto (RelaySignIn) sign_in = {0};
  g_autoptr (RelayCredential) credential = NULL;
  g_autofree char *key = NULL;
  g_autofree char *suffix = NULL;
  Change change = {&environment->context};
  gint64 inbox;

  if (!relay_sign_in_parse (options, &sign_in, error))
    return NULL;
  if (app != NULL) {
    change.old = app->registration;
    change.subscriptions = app->subscriptions;
  }

  change.record = (RelayAppRecord){
      .name = name,
      .url = sign_in.url,
      .project = sign_in.project,
      .user_id = sign_in.credential.user_id,
      .client_id = sign_in.client_id,
      .kind = sign_in.kind,
      .expires = sign_in.credential.expires,
      .signed_in = relay_date (change.context),
      .flags = options->wake_for_credential ? RELAY_APP_WAKE_FOR_CREDENTIAL : 0,
      .endpoint = sign_in.endpoint,
      .provider = sign_in.provider,
      .dial_url = sign_in.dial_url,
      .data_marker = "",
  };
  suffix = relay_accounts_choose_suffix (accounts, &change.record,
                                         app != NULL ? change.old->member : NULL);
  change.record.client_id_suffix = suffix;
  change.account = relay_accounts_ensure (accounts, &change.record);
  key = relay_secret_key_new (get_predecessor (&change));
  change.record.credential_key = key;
  credential =
      relay_account_share_credential (change.account, sign_in.kind, sign_in.credential.secret);
  change.credential = credential;
  if (credential->state == RELAY_AUTH_ACCEPTED)
    change.record.flags |= RELAY_APP_PROVEN;
  if (app != NULL)
    carry_over (&change);

  if (!check_quota (&change, error) || !store_change (&change, &inbox, error))
    return NULL;
  if (app == NULL)
    app = relay_app_new (environment, name);
  relay_app_apply_sign_in (app, &change.record, inbox, change.account, credential,
                           &change.user_change);
  return app;
}
