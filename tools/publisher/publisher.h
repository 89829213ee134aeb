/* Sends one payload to any number of device tokens, in the per-device dialect.
 *
 * The caller runs the main loop, and calls publisher_step() after adding tokens, after each turn of
 * the loop, and at the deadline. So whatever one turn makes possible goes out in one write. Times
 * are monotonic microseconds. */
#pragma once

#include "net/transport.h"

#define PUBLISHER_MAX_TOKEN_LENGTH 4096 /* bytes */

/* The strings must outlive the publisher. */
typedef struct {
  const char *url; /* from publisher_parse_endpoint() */
  const char *key; /* shared with the broker */
  const char *payload;
  guint32 expiry; /* seconds; 0 for never */
} PublisherOptions;

/* Called exactly once for each token, which is made valid UTF-8 if it was not. `reason` is NULL
 * for a plain success. It must not call the publisher. */
typedef void (*PublisherResultFunc) (const char *token, gboolean accepted, const char *reason,
                                     gpointer user_data);

typedef struct Publisher Publisher;

/* A push URL, or a bare host[:port] for TLS, as somebody pasted it. */
char *publisher_parse_endpoint (const char *text, GError **error);

Publisher *publisher_new (const PublisherOptions *options, RelayConnector *connector,
                          PublisherResultFunc func, gpointer user_data);

/* Says goodbye to the broker. It must be idle. */
void publisher_free (Publisher *self);

/* Takes any bytes: what is not fit to be a token fails at once. */
void publisher_add (Publisher *self, const char *token, gsize length);

/* FALSE while enough tokens wait to keep the connection busy. To heed it bounds the memory. */
gboolean publisher_wants_tokens (Publisher *self);

/* Whether every token has had its result. */
gboolean publisher_is_idle (Publisher *self);

/* Returns the deadline, or G_MAXINT64. */
gint64 publisher_step (Publisher *self, gint64 now);

/* Fails every token that has no result yet, and any that is added later. */
void publisher_give_up (Publisher *self, const char *reason);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Publisher, publisher_free)

/* A zeroed one is ready. */
typedef struct {
  /* Twice the limit, so that a line which is cut here is plainly too long. */
  char line[2 * PUBLISHER_MAX_TOKEN_LENGTH];
  gsize length;
  gboolean cut;
  gboolean has_begun; /* no heading can come any more */
  char heading[64];   /* the name of the column, if the file began with one; it is not sent */
} PublisherTokenReader;

/* Adds each whole line that is not blank to the publisher, and returns how many that was. One
 * with several columns fails. A
 * `length` of 0 is the end of the file. */
guint publisher_token_reader_feed (PublisherTokenReader *self, const char *data, gsize length,
                                   Publisher *publisher);

/* Drops what cannot be seen around a text: spaces of any kind, and marks such as a BOM. Returns
 * where the rest starts, and changes `length`. */
const char *publisher_trim (const char *text, gsize *length);
