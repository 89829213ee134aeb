/* Sends one payload to any number of device tokens, in the per-device dialect.
 *
 * The caller runs the main loop, and calls publisher_step() after adding tokens, after each turn of
 * the loop, and at the deadline. So whatever one turn makes possible goes out in one write. Times
 * are monotonic microseconds. */
#pragma once

#include "net/transport.h"
#include "tools/publisher/publisher-job.h"

typedef struct Publisher Publisher;

/* A push URL, or a bare host[:port] for TLS, as somebody pasted it. */
char *publisher_parse_endpoint (const char *text, GError **error);

Publisher *publisher_new (const PublisherOptions *options, RelayConnector *connector,
                          PublisherResultFunc func, gpointer user_data);

/* Says goodbye to the broker. It must be idle. */
void publisher_free (Publisher *self);

/* Takes any bytes: what is not fit to be a token fails at once. */
void publisher_add (Publisher *self, const char *token, gsize length);
/* Likewise for a line of a file, which also fails if it has several columns. */
void publisher_add_line (Publisher *self, const char *line, gsize length);

/* FALSE while enough tokens wait to keep the connection busy. To heed it bounds the memory. */
gboolean publisher_wants_tokens (Publisher *self);

/* Whether every token has had its result. */
gboolean publisher_is_idle (Publisher *self);

/* Returns the deadline, or G_MAXINT64. */
gint64 publisher_step (Publisher *self, gint64 now);

/* Fails every token that has no result yet, and any that is added later. */
void publisher_give_up (Publisher *self, const char *reason);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Publisher, publisher_free)
