/* The keyring as the main loop sees it: a copy in memory that answers at once. The Secret Service
 * is called only when a secret must be read, written or erased. */
#pragma once

#include "core/ports/secret-store.h"

#include <gio/gio.h>

typedef struct RelayKeyring RelayKeyring;

typedef struct {
  /* Offers a secret for which there turned out to be no keyring. TRUE if it was stored. */
  gboolean (*fall_back) (const char *key, const char *secret, gpointer user_data);
  /* An answer below may have changed. `error` is set if a new secret was rejected. */
  void (*changed) (const GError *error, gpointer user_data);
} RelayKeyringListener;

RelayKeyring *relay_keyring_new (GDBusConnection *bus, const char *state_path,
                                 const RelayKeyringListener *listener, gpointer user_data);
void relay_keyring_free (RelayKeyring *self);

/* These keys' secrets are in the keyring. Other items that it has written are erased. */
void relay_keyring_open (RelayKeyring *self, const char *const *keys);

RelaySecretState relay_keyring_get (RelayKeyring *self, const char *key, const char **secret);
/* Fails only if no Secret Service runs or can be started. */
gboolean relay_keyring_put (RelayKeyring *self, const char *key, const char *app,
                            const char *secret, GError **error);
void relay_keyring_remove (RelayKeyring *self, const char *key);
void relay_keyring_ask_again (RelayKeyring *self);

/* Whether the secret of `key`, or of a successor, is only in memory. */
gboolean relay_keyring_is_unwritten (RelayKeyring *self, const char *key);
/* Whether a write or an erasure is under way that needs nothing from the person. */
gboolean relay_keyring_is_writing (RelayKeyring *self);
/* Whether an exit would lose a secret, or forget that a prompt was dismissed. */
gboolean relay_keyring_is_busy (RelayKeyring *self);
