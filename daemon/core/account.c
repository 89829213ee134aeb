/* An account: the apps that share a URL, project, user and client id, and so one connection. */
#include "config.h"

#include "core/account.h"

#include "core/app.h"
#include "core/connection.h"
#include "core/limits.h"
#include "core/step.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

RelayAccount *
relay_account_ensure (Relay *relay, const RelayAppRecord *record)
{
  g_autofree char *client_id =
      *record->client_id != '\0'
          ? g_strdup (record->client_id)
          : g_strconcat (record->user_id, "-", relay->context.install_id, NULL);
  gboolean by_password = record->kind == APPWRITE_CREDENTIAL_PASSWORD;
  RelayAccount *self;

  for (guint i = 0; i < relay->accounts->len; i++) {
    self = relay->accounts->pdata[i];
    if (g_str_equal (self->url, record->url) && g_str_equal (self->project, record->project) &&
        g_str_equal (self->user_id, record->user_id) && g_str_equal (self->client_id, client_id) &&
        self->by_password == by_password)
      return self;
  }

  self = g_new0 (RelayAccount, 1);
  self->relay = relay;
  self->url = g_strdup (record->url);
  self->project = g_strdup (record->project);
  self->user_id = g_strdup (record->user_id);
  self->client_id = g_steal_pointer (&client_id);
  self->by_password = by_password;
  self->own_topic = g_strconcat ("users/", record->user_id, NULL);
  self->apps = g_ptr_array_new ();
  self->step = relay->context.clock->new_timer (relay->context.clock, relay_step, self);
  g_ptr_array_add (relay->accounts, self);
  relay_account_poke (self);
  return self;
}

void
relay_account_free (RelayAccount *self)
{
  g_assert (self->apps->len == 0);

  relay_connection_close_all (self);
  self->relay->context.clock->free_timer (self->step);
  g_free (self->url);
  g_free (self->project);
  g_free (self->user_id);
  g_free (self->client_id);
  g_free (self->own_topic);
  g_free (self->trouble);
  g_clear_error (&self->storage_failure);
  g_ptr_array_unref (self->apps);
  g_free (self);
}

void
relay_account_poke (RelayAccount *self)
{
  self->next_step = 0;
  self->relay->context.clock->set_timer (self->step, 0);
}

gboolean
relay_account_is_due (RelayAccount *self, gint64 time)
{
  if (time <= self->now)
    return TRUE;
  self->next_step = MIN (self->next_step, time);
  return FALSE;
}

gboolean
relay_account_is_past (RelayAccount *self, gint64 date)
{
  return date != RELAY_NEVER &&
         relay_account_is_due (self, self->now + (date - relay_date (self->relay)));
}

gboolean
relay_account_is_connected (const RelayAccount *self)
{
  return self->link != NULL && self->link->accepted;
}

RelayGrant
relay_account_get_grant (const RelayAccount *self, const char *topic, guint *granted_qos)
{
  return self->link != NULL ? relay_filters_get_grant (self->link->filters, topic, granted_qos)
                            : RELAY_GRANT_PENDING;
}

static RelayCredential *
find_credential (RelayAccount *self, const RelayCredential *like)
{
  for (guint i = 0; i < self->apps->len; i++) {
    const RelayApp *app = self->apps->pdata[i];

    if (relay_credential_equal (app->credential, like))
      return app->credential;
  }
  if (self->link != NULL && relay_credential_equal (self->link->credential, like))
    return self->link->credential;
  if (self->link != NULL && relay_credential_equal (self->link->next_credential, like))
    return self->link->next_credential;
  return NULL;
}

RelayCredential *
relay_account_share_credential (RelayAccount *self, AppwriteCredentialKind kind, const char *secret,
                                gint64 expires)
{
  g_autoptr (RelayCredential) fresh = relay_credential_new (kind, secret, expires);
  RelayCredential *known = find_credential (self, fresh);

  return relay_credential_ref (known != NULL ? known : fresh);
}

static gsize
count_once (GHashTable *counted, char *topic)
{
  return g_hash_table_add (counted, topic) ? strlen (topic) : 0;
}

static gsize
count_wants (GHashTable *counted, RelayApp *app)
{
  GHashTableIter iter;
  gpointer topic;
  gsize bytes = 0;

  g_hash_table_iter_init (&iter, relay_app_get_wants (app));
  while (g_hash_table_iter_next (&iter, &topic, NULL))
    bytes += count_once (counted, topic);
  return bytes;
}

/* An app that merely claims the user must not use up the room of those that are the user. */
static gboolean
takes_room_from (const RelayApp *other, const RelayApp *app)
{
  gboolean app_is_proven_here = app->account == other->account && relay_app_is_proven (app);

  return relay_app_is_proven (other) ||
         (!app_is_proven_here && !relay_app_has_verdict (other, RELAY_VERDICT_REFUSED));
}

gboolean
relay_account_check_room (RelayAccount *self, RelayApp *app, GPtrArray *more, GError **error)
{
  g_autoptr (GHashTable) counted = g_hash_table_new (g_str_hash, g_str_equal);
  gsize bytes = count_wants (counted, app);
  gsize bytes_before = app->account == self ? bytes : 0;

  for (guint i = 0; more != NULL && i < more->len; i++)
    bytes += count_once (counted, more->pdata[i]);
  if (bytes == bytes_before)
    return TRUE;

  if (g_hash_table_size (counted) > RELAY_MAX_TOPICS) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("An app can hold at most %d topics. Unsubscribe from some."), RELAY_MAX_TOPICS);
    return FALSE;
  }

  for (guint i = 0; i < self->apps->len; i++) {
    if (takes_room_from (self->apps->pdata[i], app))
      bytes += count_wants (counted, self->apps->pdata[i]);
  }
  if (bytes > RELAY_MAX_TOPIC_BYTES) {
    g_set_error (
        error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
        _ ("The topic names of one account can take at most %d KiB. Unsubscribe from some."),
        (int) (RELAY_MAX_TOPIC_BYTES / RELAY_KIB));
    return FALSE;
  }
  return TRUE;
}
