/* The keyring as the main loop sees it: a copy in memory that answers at once. */
#pragma once

#include "core/ports/secret-store.h"

#include <gio/gio.h>

typedef struct RelayKeyring RelayKeyring;

typedef struct {
  /* Offers a secret for which there turned out to be no keyring. TRUE if it is in a file now. */
  gboolean (*fall_back) (const char *key, const char *secret, gpointer user_data);
  /* Whether secrets may move from their files now. */
  gboolean (*may_move) (gpointer user_data);
  /* The keyring has taken this key's secret. */
  void (*written) (const char *key, gpointer user_data);
  /* An answer below may have changed. `error` is set if a new secret was rejected. */
  void (*changed) (const GError *error, gpointer user_data);
} RelayKeyringListener;

/* `folder` is the state folder, and must outlive it. */
RelayKeyring *relay_keyring_new (GDBusConnection *bus, const char *folder,
                                 const RelayKeyringListener *listener, gpointer user_data);
void relay_keyring_free (RelayKeyring *self);

/* This key's secret is in the keyring. */
void relay_keyring_add (RelayKeyring *self, const char *key, const char *app);
/* This key's secret is in a file, and is to move when that takes no prompt. */
void relay_keyring_offer (RelayKeyring *self, const char *key, const char *app, const char *secret);
/* A new secret. If there is no keyring, a `patient` one waits in memory; any other falls back or is
 * rejected. */
void relay_keyring_put (RelayKeyring *self, const char *key, const char *app, const char *secret,
                        gboolean patient);
void relay_keyring_mend (RelayKeyring *self, const char *key, const char *secret);
void relay_keyring_remove (RelayKeyring *self, const char *key);
/* Erases the item with this stem, unless a key has it. */
void relay_keyring_erase (RelayKeyring *self, const char *stem);
void relay_keyring_ask_again (RelayKeyring *self);

RelaySecretState relay_keyring_get (RelayKeyring *self, const char *key, const char **secret);
/* As RelaySecretStore's locate(), for a key that has no file. */
const char *relay_keyring_locate (RelayKeyring *self, const char *key);

/* Fails if no Secret Service runs or can be started. */
gboolean relay_keyring_check_available (RelayKeyring *self, GError **error);
/* Whether the app's present secret, or one before it, has been in the keyring. */
gboolean relay_keyring_has_had (RelayKeyring *self, const char *app);
/* Whether the secret of `key`, or of a successor, is only in memory. */
gboolean relay_keyring_is_unwritten (RelayKeyring *self, const char *key);
/* Whether a write or an erasure is under way that needs nothing from the person. */
gboolean relay_keyring_is_writing (RelayKeyring *self);
/* Whether an exit would lose a secret, or forget that a prompt was dismissed. */
gboolean relay_keyring_is_busy (RelayKeyring *self);
