/* An app's stored sign-in, and its place in an account. The other parts of an app read it. */
#pragma once

#include "core/account/account.h"

/* What all apps share. */
typedef struct {
  RelayContext context;
  const RelayListener *listener;
  gpointer user_data;
  GPtrArray *subscriber_rows;  /* of every app; see subscriber-rows.h */
  RelaySchedule *orphan_check; /* signs out the Flatpaks whose data is gone */
} RelayAppEnvironment;

typedef struct {
  const RelayAppEnvironment *environment;
  const RelayContext *context;
  char *name;

  RelayAppRecord record; /* its strings are in `strings` */
  GStringChunk *strings;
  gint64 inbox;

  RelayAccount *account; /* (unowned) */
  RelayMember *member;   /* (owned) */
  RelaySecretState secret_state;

  const RelayMemberEvents *member_events;
  gpointer member_data;
} RelayRegistration;

/* It needs a record before any other call. */
RelayRegistration *relay_registration_new (const RelayAppEnvironment *environment, const char *name,
                                           const RelayMemberEvents *events, gpointer user_data);
void relay_registration_free (RelayRegistration *self);

/* Takes on what was stored. In a new account it has a new member, without topics. `credential` is
 * NULL if it has to be fetched. */
void relay_registration_set_record (RelayRegistration *self, const RelayAppRecord *record,
                                    gint64 inbox, RelayAccount *account,
                                    RelayCredential *credential);
/* Asks the secret store, unless it has its credential. */
void relay_registration_fetch_credential (RelayRegistration *self);

/* Each stores the change. */
gboolean relay_registration_store_proof (RelayRegistration *self, GError **error);
gboolean relay_registration_set_data_marker (RelayRegistration *self, const char *marker,
                                             GError **error);
void relay_registration_set_expiry_announced (RelayRegistration *self);

/* For what can be worked out again, so that a failure is ignored. The first stores the record as it
 * is. The second takes on the URL that the account dials, if another app's SignIn has changed it.
 */
void relay_registration_save (RelayRegistration *self);
void relay_registration_adopt_dial_url (RelayRegistration *self);

void relay_registration_queue_reconcile (const RelayRegistration *self);

/* Why the state is needs-credential, or NULL when it is not. */
const char *relay_registration_explain_credential (const RelayRegistration *self);
gboolean relay_registration_secret_is (const RelayRegistration *self, RelaySecretState state);
/* Whether it is a Flatpak whose data folder has been deleted. */
gboolean relay_registration_is_orphaned (const RelayRegistration *self);
