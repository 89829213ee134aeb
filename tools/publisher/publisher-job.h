/* What a publisher is to send, and whom it tells the results. */
#pragma once

#include <glib.h>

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

/* What outlasts a connection. */
typedef struct {
  PublisherOptions options;
  PublisherResultFunc report;
  gpointer user_data;
  GQueue waiting; /* (owned) tokens that are not sent yet */
} PublisherJob;
