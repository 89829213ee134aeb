/* Finds the tokens in a file, as people save it, that arrives in any portions. */
#pragma once

#include "tools/publisher/publisher.h"

/* A zeroed one is ready. */
typedef struct {
  /* Twice the limit, so that a line which is cut here is plainly too long. */
  char line[2 * PUBLISHER_MAX_TOKEN_LENGTH];
  gsize length;
  gboolean cut;
} PublisherTokenReader;

/* Adds each whole line that is not blank to the publisher, and returns how many that was. A
 * `length` of 0 is the end of the file. */
guint publisher_token_reader_feed (PublisherTokenReader *self, const char *data, gsize length,
                                   Publisher *publisher);

/* Drops what cannot be seen around a text: spaces of any kind, and marks such as a BOM. Returns
 * where the rest starts, and changes `length`. */
const char *publisher_trim (const char *text, gsize *length);
