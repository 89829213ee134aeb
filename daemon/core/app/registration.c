/* Keeps an app's record in memory and in the store, and its member in the record's account. */
#include "config.h"

#include "core/app/registration.h"

#include <glib/gi18n-lib.h>

#define USUAL_RECORD_SIZE 256

RelayRegistration *
relay_registration_new (const RelayAppEnvironment *environment, const char *name,
                        const RelayMemberEvents *events, gpointer user_data)
{
  RelayRegistration *self = g_new (RelayRegistration, 1);

  *self = (RelayRegistration){environment, &environment->context, g_strdup (name),
                              .member_events = events, .member_data = user_data};
  return self;
}

void
relay_registration_free (RelayRegistration *self)
{
  relay_account_remove_member (self->account, self->member);
  g_string_chunk_free (self->strings);
  g_free (self->name);
  g_free (self);
}

/* `record` may borrow from the present one. */
static void
copy_record (RelayRegistration *self, RelayAppRecord record)
{
  GStringChunk *strings = g_string_chunk_new (USUAL_RECORD_SIZE);
  const char **fields[] = {
      &record.name,        &record.url,
      &record.project,     &record.user_id,
      &record.client_id,   &record.credential_key,
      &record.endpoint,    &record.provider,
      &record.dial_url,    &record.client_id_suffix,
      &record.data_marker,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    *fields[i] = g_string_chunk_insert (strings, *fields[i]);
  g_clear_pointer (&self->strings, g_string_chunk_free);
  self->strings = strings;
  self->record = record;
}

void
relay_registration_set_record (RelayRegistration *self, const RelayAppRecord *record, gint64 inbox,
                               RelayAccount *account, RelayCredential *credential)
{
  copy_record (self, *record);
  self->inbox = inbox;
  if (self->account != account) {
    if (self->account != NULL)
      relay_account_remove_member (self->account, self->member);
    self->account = account;
    self->member =
        relay_account_add_member (account, self->name, self->member_events, self->member_data);
  }

  if (*self->record.dial_url != '\0')
    relay_account_set_dial_url (account, self->record.dial_url);
  if (self->record.flags & RELAY_APP_PROVEN)
    relay_member_set_proven (self->member);
  if (credential != NULL)
    relay_member_set_credential (self->member, credential);
}

void
relay_registration_fetch_credential (RelayRegistration *self)
{
  RelaySecretStore *secrets = self->context->secrets;
  const char *secret = NULL;

  if (self->member->credential != NULL)
    return;
  self->secret_state = secrets->get (secrets, self->record.credential_key, &secret);
  if (self->secret_state == RELAY_SECRET_FOUND) {
    g_autoptr (RelayCredential) credential =
        relay_account_share_credential (self->account, self->record.kind, secret);

    relay_member_set_credential (self->member, credential);
  }
  relay_registration_queue_reconcile (self);
}

static gboolean
store_flag (RelayRegistration *self, RelayAppFlags flag, GError **error)
{
  RelayStore *store = self->context->store;

  relay_store_begin (store);
  relay_store_set_app_flags (store, self->name, self->record.flags | flag);
  return relay_store_commit (store, error);
}

gboolean
relay_registration_store_proof (RelayRegistration *self, GError **error)
{
  if (!store_flag (self, RELAY_APP_PROVEN, error))
    return FALSE;
  self->record.flags |= RELAY_APP_PROVEN;
  return TRUE;
}

void
relay_registration_set_expiry_announced (RelayRegistration *self)
{
  /* If this cannot be stored, the worst is a second signal after a restart. */
  store_flag (self, RELAY_APP_EXPIRY_TOLD, NULL);
  self->record.flags |= RELAY_APP_EXPIRY_TOLD;
}

static gboolean
store_record (RelayRegistration *self, const RelayAppRecord *record, GError **error)
{
  relay_store_begin (self->context->store);
  relay_store_save_app (self->context->store, record);
  if (!relay_store_commit (self->context->store, error))
    return FALSE;
  copy_record (self, *record);
  return TRUE;
}

gboolean
relay_registration_set_data_marker (RelayRegistration *self, const char *marker, GError **error)
{
  RelayAppRecord record = self->record;

  record.data_marker = marker;
  return store_record (self, &record, error);
}

void
relay_registration_save (RelayRegistration *self)
{
  store_record (self, &self->record, NULL);
}

void
relay_registration_adopt_dial_url (RelayRegistration *self)
{
  RelayAppRecord record = self->record;

  record.dial_url = self->member->account->dial_url;
  if (*self->record.dial_url != '\0' && !g_str_equal (self->record.dial_url, record.dial_url))
    store_record (self, &record, NULL);
}

void
relay_registration_queue_reconcile (const RelayRegistration *self)
{
  relay_schedule_queue (self->member->account->schedule);
}

const char *
relay_registration_explain_credential (const RelayRegistration *self)
{
  const RelayCredential *credential = self->member->credential;

  if (credential != NULL)
    return credential->state == RELAY_AUTH_REFUSED ? credential->last_error : NULL;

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

gboolean
relay_registration_secret_is (const RelayRegistration *self, RelaySecretState state)
{
  return (self->member->credential != NULL ? RELAY_SECRET_FOUND : self->secret_state) == state;
}

gboolean
relay_registration_is_orphaned (const RelayRegistration *self)
{
  return *self->record.data_marker != '\0' &&
         self->context->is_data_deleted (self->record.data_marker);
}
