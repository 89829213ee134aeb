/* An account: the apps that share a URL, project, user and client id, and so one connection. */
#pragma once

#include "core/model.h"

/* Finds or makes the record's account. One that is left without apps frees itself. */
RelayAccount *relay_account_ensure (Relay *relay, const RelayAppRecord *record);
void relay_account_free (RelayAccount *self);

/* Has the next step taken soon. */
void relay_account_poke (RelayAccount *self);

/* For use in a step: whether a monotonic time, or a date, has come. If not, a step follows then. */
gboolean relay_account_is_due (RelayAccount *self, gint64 time);
gboolean relay_account_is_past (RelayAccount *self, gint64 date);

gboolean relay_account_is_connected (const RelayAccount *self);
RelayGrant relay_account_get_grant (const RelayAccount *self, const char *topic,
                                    guint *granted_qos);

/* Returns a reference to the account's credential with these bytes, which may be a new one. */
RelayCredential *relay_account_share_credential (RelayAccount *self, AppwriteCredentialKind kind,
                                                 const char *secret, gint64 expires);

/* Whether there is room for the topics that `app` wants, and `more` (nullable). The app need not
 * have joined yet. */
gboolean relay_account_check_room (RelayAccount *self, RelayApp *app, GPtrArray *more,
                                   GError **error);
