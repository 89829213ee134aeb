/* The keyring as the main loop sees it: a copy in memory that answers at once, which visits to the
 * Secret Service fill and write back. */
#pragma once

#include "core/ports/secret-store.h"

#include <gio/gio.h>

typedef struct RelayKeyring RelayKeyring;

typedef struct {
  /* Offers a secret for which there turned out to be no keyring. TRUE if it was stored. */
  gboolean (*rehome) (const char *key, const char *secret, gpointer user_data);
  /* An attempt has ended. `error` is set if a secret new to that attempt was rejected. */
  void (*settled) (const GError *error, gpointer user_data);
} RelayKeyringListener;

RelayKeyring *relay_keyring_new (GDBusConnection *bus, const char *state_path,
                                 const RelayKeyringListener *listener, gpointer user_data);
void relay_keyring_free (RelayKeyring *self);

/* Reads the items of these keys, and erases the state folder's others. */
void relay_keyring_load (RelayKeyring *self, const char *const *keys);

RelaySecretState relay_keyring_get (RelayKeyring *self, const char *key, const char **secret);
/* Fails only if no Secret Service runs or can be started. */
gboolean relay_keyring_put (RelayKeyring *self, const char *key, const char *app,
                            const char *secret, GError **error);
void relay_keyring_remove (RelayKeyring *self, const char *key);
gboolean relay_keyring_is_unwritten (RelayKeyring *self, const char *key);

/* Puts and removals are numbered from 1: the last one made, and the last one attempted. */
guint64 relay_keyring_get_last_change (RelayKeyring *self);
guint64 relay_keyring_get_last_attempted (RelayKeyring *self);

gboolean relay_keyring_is_busy (RelayKeyring *self);
