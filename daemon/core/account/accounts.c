/* Finds the account of a sign-in, and frees those that are no longer used. */
#include "core/account/accounts.h"

#include "appwrite/rest.h"

#define SUFFIX_LENGTH 6

struct RelayAccounts {
  const RelayContext *context;
  void (*reconciled) (gpointer user_data);
  gpointer user_data;
  GPtrArray *accounts; /* RelayAccount (owned) */
  /* A digest of project and user (owned) → RelayRateLimits (owned). They outlive accounts. */
  GHashTable *rate_limits;
};

static void
free_account (gpointer account)
{
  relay_account_free (account);
}

RelayAccounts *
relay_accounts_new (const RelayContext *context, void (*reconciled) (gpointer user_data),
                    gpointer user_data)
{
  RelayAccounts *self = g_new (RelayAccounts, 1);

  *self =
      (RelayAccounts){context, reconciled, user_data, g_ptr_array_new_with_free_func (free_account),
                      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free)};
  return self;
}

void
relay_accounts_free (RelayAccounts *self)
{
  g_ptr_array_unref (self->accounts);
  g_hash_table_unref (self->rate_limits);
  g_free (self);
}

static char *
make_client_id (RelayAccounts *self, const RelayAppRecord *record, const char *suffix)
{
  if (*record->client_id != '\0')
    return g_strdup (record->client_id);
  return g_strconcat (record->user_id, "-", self->context->install_id, suffix, NULL);
}

static gboolean
has_client_id (const RelayAccountInfo *info, const RelayAppRecord *record, const char *client_id)
{
  return g_str_equal (info->client_id, client_id) && g_str_equal (info->project, record->project) &&
         g_str_equal (info->user_id, record->user_id);
}

static RelayAccount *
find (RelayAccounts *self, const RelayAppRecord *record, const char *client_id)
{
  for (guint i = 0; i < self->accounts->len; i++) {
    const RelayAccountInfo *info = relay_account_get_info (self->accounts->pdata[i]);

    if (has_client_id (info, record, client_id) && g_str_equal (info->url, record->url) &&
        info->kind == relay_broker_kind_get (record->kind))
      return self->accounts->pdata[i];
  }
  return NULL;
}

static gboolean
has_members (const RelayAccount *account, const RelayMember *except)
{
  const RelayAccountInfo *info = account != NULL ? relay_account_get_info (account) : NULL;

  return info != NULL && info->members->len > (except != NULL && except->account == info ? 1 : 0);
}

/* Two URLs may be one broker, where equal client ids would share one replay cursor. The suffix is
 * derived, so that an account that comes back finds its cursor again. */
char *
relay_accounts_choose_suffix (RelayAccounts *self, const RelayAppRecord *record,
                              const RelayMember *leaving)
{
  const char *kind = record->kind == APPWRITE_CREDENTIAL_PASSWORD ? "password" : "appwrite";
  g_autofree char *digest = appwrite_id_derive ((const char *const[]){record->url, kind, NULL});
  g_autofree char *suffix = g_strdup_printf ("-%.*s", SUFFIX_LENGTH, digest);
  g_autofree char *plain_id = make_client_id (self, record, "");
  g_autofree char *suffixed_id = make_client_id (self, record, suffix);

  if (*record->client_id != '\0')
    return g_strdup ("");
  if (has_members (find (self, record, suffixed_id), NULL))
    return g_steal_pointer (&suffix);
  if (has_members (find (self, record, plain_id), NULL))
    return g_strdup ("");

  for (guint i = 0; i < self->accounts->len; i++) {
    const RelayAccount *other = self->accounts->pdata[i];

    if (has_client_id (relay_account_get_info (other), record, plain_id) &&
        has_members (other, leaving))
      return g_steal_pointer (&suffix);
  }
  return g_strdup ("");
}

static gboolean
is_unneeded (gpointer key, gpointer rate_limits, gpointer user_data)
{
  RelayAccounts *self = user_data;

  for (guint i = 0; i < self->accounts->len; i++) {
    if (relay_account_get_info (self->accounts->pdata[i])->rate_limits == rate_limits)
      return FALSE;
  }
  return relay_rate_limits_are_unused (rate_limits, relay_now (self->context));
}

static RelayRateLimits *
ensure_rate_limits (RelayAccounts *self, const RelayAppRecord *record)
{
  g_autofree char *key =
      appwrite_id_derive ((const char *const[]){record->project, record->user_id, NULL});
  RelayRateLimits *rate_limits = g_hash_table_lookup (self->rate_limits, key);

  if (rate_limits == NULL) {
    g_hash_table_foreach_remove (self->rate_limits, is_unneeded, self);
    rate_limits = relay_rate_limits_new (self->context, key);
    g_hash_table_insert (self->rate_limits, g_steal_pointer (&key), rate_limits);
  }
  return rate_limits;
}

static void
on_reconciled (RelayAccount *account, gpointer user_data)
{
  RelayAccounts *self = user_data;

  self->reconciled (self->user_data);
  if (!has_members (account, NULL))
    g_ptr_array_remove (self->accounts, account);
}

RelayAccount *
relay_accounts_ensure (RelayAccounts *self, const RelayAppRecord *record)
{
  g_autofree char *client_id = make_client_id (self, record, record->client_id_suffix);
  RelayAccount *account = find (self, record, client_id);

  if (account == NULL) {
    account = relay_account_new (self->context, record, client_id,
                                 ensure_rate_limits (self, record), on_reconciled, self);
    g_ptr_array_add (self->accounts, account);
  }
  return account;
}

void
relay_accounts_forget_app (RelayAccounts *self, const char *app)
{
  for (guint i = 0; i < self->accounts->len; i++)
    relay_account_forget_app (self->accounts->pdata[i], app);
}

void
relay_accounts_network_changed (RelayAccounts *self, gboolean resumed)
{
  for (guint i = 0; i < self->accounts->len; i++)
    relay_account_network_changed (self->accounts->pdata[i], resumed);
}

guint
relay_accounts_count_connections (RelayAccounts *self)
{
  guint count = 0;

  for (guint i = 0; i < self->accounts->len; i++)
    count += relay_account_is_connected (self->accounts->pdata[i]) ? 1 : 0;
  return count;
}
