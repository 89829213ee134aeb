/* Where credentials are kept. No call waits for another process: a keyring is read ahead and
 * written behind, in the order of the calls. A key's secret is put once. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct RelaySecretStore RelaySecretStore;

typedef enum {
  RELAY_SECRET_FOUND,
  RELAY_SECRET_LOADING,    /* the keyring has not answered yet */
  RELAY_SECRET_LOCKED,     /* until the person unlocks the keyring */
  RELAY_SECRET_NO_KEYRING, /* until one appears */
  RELAY_SECRET_MISSING,
} RelaySecretState;

struct RelaySecretStore {
  /* Called once, first, with the keys still in use. All others are erased. */
  void (*open) (RelaySecretStore *self, const char *const *keys);
  /* `secret` is set when found, and borrowed until the next call. The first call for a key that is
   * in the keyring starts to read it, which may prompt. */
  RelaySecretState (*get) (RelaySecretStore *self, const char *key, const char **secret);
  /* Fails with PUSH_RELAY_ERROR_STORAGE_FAILED. `app` is for the label that a person sees. */
  gboolean (*put) (RelaySecretStore *self, const char *key, const char *app, const char *secret,
                   GError **error);
  void (*remove) (RelaySecretStore *self, const char *key);
  /* "file"; "keyring"; "memory" while the keyring cannot take it; "none" once it is known lost. */
  const char *(*locate) (RelaySecretStore *self, const char *key);
  /* The person has signed in or clicked: a keyring whose prompt was dismissed may prompt again. */
  void (*ask_again) (RelaySecretStore *self);

  /* The rest are NULL in a store that can lose nothing. */

  /* Before open(), for each of its keys: whose it is. */
  void (*claim) (RelaySecretStore *self, const char *key, const char *app);
  /* The key's secret was given again: stores it if it has gone missing. It never prompts. */
  void (*mend) (RelaySecretStore *self, const char *key, const char *secret);
  /* Erases the secrets that a lost database left behind before this date. */
  void (*expire) (RelaySecretStore *self, gint64 date);
};

/* The store leaves a file of this name in the state folder before it makes a new database. The next
 * open() then keeps the secrets of unknown keys until expire(), and removes the file. */
#define RELAY_NEW_DATABASE_MARKER "database-is-new"

/* The keys of one credential's successive secrets have the same stem, which ends here. */
#define RELAY_SECRET_KEY_SEPARATOR "_"

static inline char *
relay_secret_key_get_stem (const char *key)
{
  return g_strndup (key, strcspn (key, RELAY_SECRET_KEY_SEPARATOR));
}

static inline gboolean
relay_secret_keys_share_stem (const char *a, const char *b)
{
  gsize length = strcspn (a, RELAY_SECRET_KEY_SEPARATOR);

  return length == strcspn (b, RELAY_SECRET_KEY_SEPARATOR) && memcmp (a, b, length) == 0;
}

/* A key for a new secret. `predecessor` (nullable) is the key of the secret that it replaces, if
 * that one would still do in its place: if the daemon stops before the new secret is safe, get()
 * gives the predecessor's from then on. */
static inline char *
relay_secret_key_new (const char *predecessor)
{
  g_autofree char *random = g_uuid_string_random ();
  g_autofree char *stem = predecessor != NULL ? relay_secret_key_get_stem (predecessor) : NULL;

  return stem != NULL ? g_strconcat (stem, RELAY_SECRET_KEY_SEPARATOR, random, NULL)
                      : g_strdup (random);
}
