/* An app: its standing, and the topics that it wants. */
#include "config.h"

#include "core/app.h"

#include "core/account.h"
#include "core/checks.h"
#include "mqtt/topic.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

static const RelayTopicOptions default_options = {
    RELAY_TOPIC_NOTIFY | RELAY_TOPIC_RETRY | RELAY_TOPIC_INBOX, NULL};

static void
free_options (gpointer data)
{
  RelayTopicOptions *options = data;

  g_free (options->title);
  g_free (options);
}

RelayApp *
relay_app_new (Relay *relay, const char *name)
{
  RelayApp *self = g_new0 (RelayApp, 1);

  self->name = g_strdup (name);
  self->subscriptions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_options);
  self->claims = g_ptr_array_new ();
  self->readers = g_ptr_array_new ();
  self->focus = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_insert (relay->apps, self->name, self);
  return self;
}

static void
leave_account (RelayApp *self)
{
  relay_app_wants_changed (self);
  g_ptr_array_remove (self->account->apps, self);
}

void
relay_app_free (RelayApp *self)
{
  g_assert (self->claims->len == 0 && self->readers->len == 0);

  leave_account (self);
  g_free (self->name);
  g_free (self->credential_key);
  g_clear_pointer (&self->credential, relay_credential_unref);
  g_hash_table_unref (self->subscriptions);
  g_ptr_array_unref (self->claims);
  g_ptr_array_unref (self->readers);
  g_hash_table_unref (self->focus);
  g_free (self);
}

RelayApp *
relay_app_find (Relay *relay, const char *name, GError **error)
{
  RelayApp *self = g_hash_table_lookup (relay->apps, name);

  if (self == NULL && relay_check_app_name (name, error))
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SIGNED_IN,
                 _ ("%s is not signed in. Sign in first."), name);
  return self;
}

void
relay_app_apply_record (RelayApp *self, const RelayAppRecord *record, gint64 inbox,
                        RelayAccount *account)
{
  char *credential_key = g_strdup (record->credential_key);

  if (self->account != account) {
    if (self->account != NULL)
      leave_account (self);
    self->account = account;
    g_ptr_array_add (account->apps, self);
  }

  g_free (self->credential_key);
  self->credential_key = credential_key;
  self->inbox = inbox;
  self->flags = record->flags;
  self->kind = record->kind;
  self->expires = record->expires;
  self->signed_in = record->signed_in;
  self->readable = TRUE;
  relay_app_wants_changed (self);
}

void
relay_app_fetch_credential (RelayApp *self)
{
  RelaySecretStore *secrets = self->account->relay->context.secrets;
  const char *secret = NULL;

  if (self->credential != NULL)
    return;
  self->secret_state = secrets->get (secrets, self->credential_key, &secret);
  if (self->secret_state == RELAY_SECRET_FOUND)
    self->credential =
        relay_account_share_credential (self->account, self->kind, secret, self->expires);
  relay_account_poke (self->account);
}

gboolean
relay_app_save_flags (RelayApp *self, guint flags, GError **error)
{
  RelayStore *store = self->account->relay->context.store;

  if (flags == self->flags)
    return TRUE;
  relay_store_begin (store);
  relay_store_set_app_flags (store, self->name, flags);
  if (!relay_store_commit (store, error))
    return FALSE;
  self->flags = flags;
  return TRUE;
}

gboolean
relay_app_is_proven (const RelayApp *self)
{
  return (self->flags & RELAY_APP_PROVEN) != 0;
}

gboolean
relay_app_has_verdict (const RelayApp *self, RelayVerdict verdict)
{
  return self->credential != NULL && self->credential->verdict == verdict;
}

gboolean
relay_app_is_active (const RelayApp *self)
{
  return g_hash_table_size (self->subscriptions) > 0 || self->claims->len > 0;
}

const char *
relay_app_explain_credential (const RelayApp *self)
{
  if (self->credential != NULL)
    return self->credential->verdict == RELAY_VERDICT_REFUSED ? self->credential->trouble : NULL;

  switch (self->secret_state) {
  case RELAY_SECRET_LOCKED:
    return _ ("The credential is in a locked keyring. Unlock the keyring.");
  case RELAY_SECRET_NO_KEYRING:
    return _ (
        "The credential is in the keyring, which is not running. Start it, or sign in again.");
  case RELAY_SECRET_MISSING:
    return _ ("The stored credential is gone. Sign in again.");
  default:
    return NULL;
  }
}

RelayTopicOptions
relay_app_merge_claim (const RelayApp *self, const char *topic, const RelayClaim *claim)
{
  const RelayTopicOptions *stored = g_hash_table_lookup (self->subscriptions, topic);
  RelayTopicOptions options = stored != NULL ? *stored : default_options;

  options.flags = (options.flags & ~claim->given) | (claim->flags & claim->given);
  if (claim->title != NULL)
    options.title = *claim->title != '\0' ? claim->title : NULL;
  return options;
}

void
relay_app_put_subscription (RelayApp *self, const char *topic, const RelayTopicOptions *options)
{
  RelayTopicOptions *copy = g_new (RelayTopicOptions, 1);

  *copy = (RelayTopicOptions){options->flags, g_strdup (options->title)};
  g_hash_table_insert (self->subscriptions, g_strdup (topic), copy);
  relay_app_wants_changed (self);
}

void
relay_app_wants_changed (RelayApp *self)
{
  g_clear_pointer (&self->wants, g_hash_table_unref);
  g_clear_pointer (&self->wildcards, g_ptr_array_unref);
  self->account->wants_changed = TRUE;
  relay_account_poke (self->account);
}

/* Only ever adds: a claim that fails in the end must not have cost the app a message. */
static void
widen (RelayTopicOptions *options, const RelayTopicOptions *more)
{
  options->flags |= more->flags;
  if (options->title == NULL)
    options->title = more->title;
}

static void
add_want (RelayApp *self, char *topic, const RelayTopicOptions *options)
{
  RelayTopicOptions *want = g_hash_table_lookup (self->wants, topic);

  if (want == NULL) {
    want = g_new0 (RelayTopicOptions, 1);
    g_hash_table_insert (self->wants, topic, want);
    if (mqtt_topic_filter_has_wildcard (topic) || mqtt_topic_filter_skip_share (topic) != topic)
      g_ptr_array_add (self->wildcards, topic);
  }
  widen (want, options);
}

GHashTable *
relay_app_get_wants (RelayApp *self)
{
  GHashTableIter iter;
  gpointer topic, stored;

  if (self->wants != NULL)
    return self->wants;

  self->wants = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  self->wildcards = g_ptr_array_new ();
  g_hash_table_iter_init (&iter, self->subscriptions);
  while (g_hash_table_iter_next (&iter, &topic, &stored))
    add_want (self, topic, stored);

  for (guint i = 0; i < self->claims->len; i++) {
    const RelayClaim *claim = self->claims->pdata[i];

    for (guint j = 0; j < claim->topics->len; j++) {
      RelayTopicOptions options = relay_app_merge_claim (self, claim->topics->pdata[j], claim);

      add_want (self, claim->topics->pdata[j], &options);
    }
  }
  return self->wants;
}

/* A standard broker resumes a session before we ask again. Appwrite grants no wildcard, and one
 * that is merely asked for must not catch the other apps' topics. */
static gboolean
wildcard_counts (RelayApp *self, const char *filter)
{
  RelayGrant grant = relay_account_get_grant (self->account, filter, NULL);

  return grant == RELAY_GRANT_ACTIVE ||
         (grant == RELAY_GRANT_PENDING && self->account->by_password);
}

gboolean
relay_app_match (RelayApp *self, const char *topic, RelayTopicOptions *options)
{
  const RelayTopicOptions *exact = g_hash_table_lookup (relay_app_get_wants (self), topic);
  gboolean matched = exact != NULL;

  *options = matched ? *exact : (RelayTopicOptions){0};
  for (guint i = 0; i < self->wildcards->len; i++) {
    const char *filter = self->wildcards->pdata[i];

    if (mqtt_topic_matches (filter, topic) && wildcard_counts (self, filter)) {
      widen (options, g_hash_table_lookup (self->wants, filter));
      matched = TRUE;
    }
  }
  return matched;
}
