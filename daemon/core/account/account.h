/* An account: the apps that share a URL, project, user and client id, and so one connection. */
#pragma once

#include "core/account/broker-subscriptions.h"

typedef struct RelayAccount RelayAccount;
typedef struct RelayAccounts RelayAccounts; /* all of them */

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

/* The app has signed out, so nothing more may be stored in its name. */
void relay_accounts_forget_app (RelayAccounts *self, const char *app);
/* `resumed`: from suspend, which no connection is trusted to survive. */
void relay_accounts_network_changed (RelayAccounts *self, gboolean resumed);
guint relay_accounts_count_connections (RelayAccounts *self);

const RelayAccountInfo *relay_account_get_info (const RelayAccount *self);

RelayMember *relay_account_add_member (RelayAccount *self, const char *app,
                                       const RelayMemberEvents *events, gpointer user_data);
/* Frees the member. */
void relay_account_remove_member (RelayAccount *self, RelayMember *member);

/* Returns a reference to the account's credential with these bytes, which may be a new one. */
RelayCredential *relay_account_share_credential (RelayAccount *self, AppwriteCredentialKind kind,
                                                 const char *secret);
/* For the attempts from now on. */
void relay_account_set_dial_url (RelayAccount *self, const char *url);

/* Shortens the delay before the next attempt to connect. */
void relay_account_hurry (RelayAccount *self);
/* Has the broker asked for the topic again. */
void relay_account_retry_topic (RelayAccount *self, const char *topic, RelayRetry when);
/* If it waits for room on the disk, its next reconcile looks for some. */
void relay_account_try_disk (RelayAccount *self);

gboolean relay_account_is_connected (const RelayAccount *self);
/* Whether an app that needs the connection has a credential that is not known to be bad. */
gboolean relay_account_can_connect (const RelayAccount *self);
/* Why there is no connection, or NULL. */
const char *relay_account_get_last_error (const RelayAccount *self);
/* NULL unless the account is offline because messages cannot be stored. */
const GError *relay_account_get_storage_failure (const RelayAccount *self);

/* As in broker-subscriptions.h; pending while there is no connection. */
RelayGrant relay_account_get_grant (const RelayAccount *self, const char *topic,
                                    guint *granted_qos);
RelayGrant relay_account_get_answer (const RelayAccount *self, const char *topic, guint qos);

/* A few words on why the topic is denied, or NULL if the broker has simply said no. */
const char *relay_account_explain_denial (const RelayAccount *self, const char *topic);
