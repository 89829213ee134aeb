/* All accounts, and their client ids. */
#pragma once

#include "core/account/account.h"

typedef struct RelayAccounts RelayAccounts;

/* `reconciled` is called after each account's reconcile. */
RelayAccounts *relay_accounts_new (const RelayContext *context,
                                   void (*reconciled) (gpointer user_data), gpointer user_data);
void relay_accounts_free (RelayAccounts *self);

/* What to append to the default client id of a record that has no suffix yet: nothing, unless
 * another account of the user has that id. The member `leaving` (nullable) does not count. */
char *relay_accounts_choose_suffix (RelayAccounts *self, const RelayAppRecord *record,
                                    const RelayMember *leaving);
/* Finds or makes the record's account. One that is left without members is freed by its next
 * reconcile. */
RelayAccount *relay_accounts_ensure (RelayAccounts *self, const RelayAppRecord *record);

void relay_accounts_forget_app (RelayAccounts *self, const char *app);
void relay_accounts_network_changed (RelayAccounts *self, gboolean resumed);
guint relay_accounts_count_connections (RelayAccounts *self);
