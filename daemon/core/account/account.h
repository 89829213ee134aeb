/* An account: the apps that share a URL, project, user and client id, and so one connection. */
#pragma once

#include "core/account/broker-subscriptions.h"

typedef struct RelayAccount RelayAccount;

/* Called last in each reconcile. It may free an account that has no members. */
typedef void (*RelayAccountReconciled) (RelayAccount *account, gpointer user_data);

RelayAccount *relay_account_new (const RelayContext *context, const RelayAppRecord *record,
                                 const char *client_id, RelayRateLimits *rate_limits,
                                 RelayAccountReconciled reconciled, gpointer user_data);
/* Its members must have left. */
void relay_account_free (RelayAccount *self);
const RelayAccountInfo *relay_account_get_info (const RelayAccount *self);

RelayMember *relay_account_add_member (RelayAccount *self, const char *app,
                                       const RelayMemberEvents *events, gpointer user_data);
/* Frees the member. */
void relay_account_remove_member (RelayAccount *self, RelayMember *member);
/* The app has signed out, so nothing more may be stored in its name. */
void relay_account_forget_app (RelayAccount *self, const char *app);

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
void relay_account_network_changed (RelayAccount *self, gboolean resumed);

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
