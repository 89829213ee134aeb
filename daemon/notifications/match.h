/* Which messages an app means in SetVisible and WithdrawMatching. */
#pragma once

#include <glib.h>

#define RELAY_MAX_MATCH_ITEMS 2000    /* in each list */
#define RELAY_MAX_MATCH_KEY_LENGTH 64 /* that of a SHA-256 in hex */

typedef enum {
  RELAY_MATCH_TOPIC,
  RELAY_MATCH_TAG,
  RELAY_MATCH_MESSAGE_ID,
  RELAY_MATCH_N_FIELDS,
} RelayMatchField;

typedef struct RelayMatch RelayMatch;

/* A tag can be as long as a message, so memory holds keys: a short text itself, or the hash of a
 * long one. A key is its own key, and NULL gives NULL. */
char *relay_match_key_new (const char *text);

RelayMatch *relay_match_new (void);
void relay_match_free (RelayMatch *self);

/* The empty text is left out. */
void relay_match_add (RelayMatch *self, RelayMatchField field, const char *text);
gboolean relay_match_is_empty (const RelayMatch *self);
/* Each is a text, its key, or NULL. */
gboolean relay_match_fits (const RelayMatch *self, const char *topic, const char *tag,
                           const char *message_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayMatch, relay_match_free)
