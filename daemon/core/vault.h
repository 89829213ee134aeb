/* Where credentials are kept. No call waits for another process: a keyring is read ahead and
 * written behind, in the order of the calls. Keys are short ASCII words, and a key's secret never
 * changes. */
#pragma once

#include <glib.h>

typedef struct RelayVault RelayVault;

typedef enum {
  RELAY_VAULT_FOUND,
  RELAY_VAULT_LOADING,    /* the keyring has not answered yet */
  RELAY_VAULT_LOCKED,     /* until the person unlocks the keyring */
  RELAY_VAULT_NO_KEYRING, /* until one appears */
  RELAY_VAULT_MISSING,
} RelayVaultAnswer;

struct RelayVault {
  /* Called once, first, with the keys still in use: it loads these and erases all others. */
  void (*open) (RelayVault *self, const char *const *keys);
  /* `secret` is set when found, and borrowed until the next call. */
  RelayVaultAnswer (*get) (RelayVault *self, const char *key, const char **secret);
  /* Fails with PUSH_RELAY_ERROR_STORAGE_FAILED. `app` is for the label that a person sees. */
  gboolean (*put) (RelayVault *self, const char *key, const char *app, const char *secret,
                   GError **error);
  void (*remove) (RelayVault *self, const char *key);
  /* "file", "keyring", or "memory" while a locked keyring cannot take the secret yet. */
  const char *(*locate) (RelayVault *self, const char *key);
};
