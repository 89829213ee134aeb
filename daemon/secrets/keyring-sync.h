/* One visit to the Secret Service, which makes a state folder's items match a list: it reads the
 * secrets that the list lacks, writes those that the keyring lacks, and erases all other items. It
 * never unlocks and never prompts. */
#pragma once

#include <libsecret/secret.h>

typedef struct {
  char *label;         /* (owned) (nullable) */
  SecretValue *secret; /* (owned) (nullable): NULL until it has been read */
  gboolean unwritten;
} RelayKeyringItem;

typedef struct {
  /* The question. */
  char *scope;       /* (owned) */
  GHashTable *items; /* (owned) key → RelayKeyringItem; the visit brings these up to date */

  /* The answer. */
  gboolean has_keyring; /* there is a default collection to write to */
  gboolean locked;      /* that collection, or an item of ours */
  GError *error;        /* (owned) (nullable): the first failure that was not a lock */
} RelayKeyringVisit;

GHashTable *relay_keyring_items_new (void);
/* Adds an item with copies of `label` and `secret`, which may be NULL. */
RelayKeyringItem *relay_keyring_items_add (GHashTable *items, const char *key, const char *label,
                                           SecretValue *secret);

/* Works on a copy of `items`. */
void relay_keyring_visit_async (const char *scope, GHashTable *items, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer user_data);
/* The answer belongs to `result`. NULL if cancelled. */
const RelayKeyringVisit *relay_keyring_visit_finish (GAsyncResult *result);
