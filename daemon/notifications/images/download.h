/* One download of an image. Failures never repeat the URL, which carries a token. */
#pragma once

#include "net/transport.h"

#define RELAY_MAX_IMAGE_SIZE ((gsize) 5 * 1024 * 1024)

typedef struct RelayDownload RelayDownload;

/* Where an image is, and what its account allows. */
typedef struct {
  const char *url;
  const char *endpoint; /* the app's API endpoint; empty when it has none */
  gboolean allow_http;
} RelayImageSource;

/* Called once, from the main loop. Either `image` or `failure` is NULL, and neither outlasts the
 * call. */
typedef void (*RelayDownloadFunc) (GBytes *image, const char *failure, gpointer user_data);

/* Requests nothing yet. */
RelayDownload *relay_download_new (RelayConnector *connector, const RelayImageSource *source,
                                   RelayDownloadFunc done, gpointer user_data);
/* It sends no credential. Returns NULL, or else why the URL is refused; `done` is not called then.
 */
const char *relay_download_start (RelayDownload *self);
/* Abandons it, if it is still under way. `done` may call this. */
void relay_download_free (RelayDownload *self);
