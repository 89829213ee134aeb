/* Where credentials are kept. No call waits for another process: a keyring is read ahead and
 * written behind, in the order of the calls. Keys are short ASCII words, and a key's secret never
 * changes. */
#pragma once

#include <glib.h>

typedef struct RelaySecretStore RelaySecretStore;

typedef enum {
  RELAY_SECRET_FOUND,
  RELAY_SECRET_LOADING,    /* the keyring has not answered yet */
  RELAY_SECRET_LOCKED,     /* until the person unlocks the keyring */
  RELAY_SECRET_NO_KEYRING, /* until one appears */
  RELAY_SECRET_MISSING,
} RelaySecretState;

struct RelaySecretStore {
  /* Called once, first, with the keys still in use: it loads these and erases all others. */
  void (*open) (RelaySecretStore *self, const char *const *keys);
  /* `secret` is set when found, and borrowed until the next call. */
  RelaySecretState (*get) (RelaySecretStore *self, const char *key, const char **secret);
  /* Fails with PUSH_RELAY_ERROR_STORAGE_FAILED. `app` is for the label that a person sees. */
  gboolean (*put) (RelaySecretStore *self, const char *key, const char *app, const char *secret,
                   GError **error);
  void (*remove) (RelaySecretStore *self, const char *key);
  /* "file", "keyring", or "memory" while a locked keyring cannot take the secret yet. */
  const char *(*locate) (RelaySecretStore *self, const char *key);
};
