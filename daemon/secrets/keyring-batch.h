/* A run of reads, writes and erasures in the Secret Service. Any of them may prompt. */
#pragma once

#include "util/wipe.h"

#include <gio/gio.h>

/* A state folder lists each of its items by an empty file, whose name is this and the stem. */
#define RELAY_ITEM_PREFIX "keyring-item-"
/* Before the name of that or of a credential's file, when no app has the key but one may again. */
#define RELAY_UNCLAIMED_PREFIX "unclaimed-"

/* Takes a key or its stem. */
char *relay_keyring_build_list_path (const char *folder, const char *prefix, const char *key);

typedef enum {
  RELAY_KEYRING_READ,
  RELAY_KEYRING_WRITE,
  RELAY_KEYRING_MEND, /* a write, unless the item is there */
  RELAY_KEYRING_ERASE,
  RELAY_KEYRING_LIST, /* the items that name the folder; it has no key, and cannot fail */
} RelayKeyringAction;

typedef struct {
  RelayKeyringAction action;
  char *key;           /* (owned) (nullable) */
  char *label;         /* (owned) (nullable): for a write */
  RelaySecret *secret; /* (owned) (nullable): what to write, or what a read has found */
} RelayKeyringJob;

typedef enum {
  RELAY_KEYRING_DONE,
  RELAY_KEYRING_NO_SERVICE,    /* with an error */
  RELAY_KEYRING_NO_COLLECTION, /* no default one, and a job needs it */
  RELAY_KEYRING_STAYS_LOCKED,  /* the prompt to unlock it was dismissed */
  RELAY_KEYRING_DENIED,        /* the prompt for one item was dismissed */
  RELAY_KEYRING_FAILED,        /* with the first error; the other jobs were still tried */
} RelayKeyringOutcome;

/* All are called from the main loop. */
typedef struct {
  void (*job_done) (const RelayKeyringJob *job, gpointer user_data);
  void (*item_listed) (const char *stem, gpointer user_data);
  /* relay_keyring_batch_awaits_person() has become true. */
  void (*awaits_person) (gpointer user_data);
} RelayKeyringBatchEvents;

typedef void (*RelayKeyringBatchEnded) (RelayKeyringOutcome outcome, const GError *error,
                                        gpointer user_data);

typedef struct RelayKeyringBatch RelayKeyringBatch;

/* An empty array for RelayKeyringJob, which it clears. */
GArray *relay_keyring_jobs_new (void);

/* Takes a reference to `jobs`. `folder` is the state folder. The batch frees itself after `ended`.
 */
RelayKeyringBatch *relay_keyring_batch_start (const char *folder, GArray *jobs,
                                              const RelayKeyringBatchEvents *events,
                                              RelayKeyringBatchEnded ended, gpointer user_data);
/* Nothing is called any more. */
void relay_keyring_batch_cancel (RelayKeyringBatch *self);

/* Whether a prompt has been open for so long that it must be a dialog. Takes NULL. */
gboolean relay_keyring_batch_awaits_person (RelayKeyringBatch *self);
