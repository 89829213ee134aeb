/* One download of an image. Errors never repeat the URL, which carries a token. */
#pragma once

#include "net/trust.h"

#define RELAY_MAX_IMAGE_SIZE ((gsize) 5 * 1024 * 1024)

/* Takes https, and http too with `allow_http`; so does each redirect. It sends no credential. */
void relay_download_async (const char *url, gboolean allow_http, RelayTrust *trust,
                           GCancellable *cancellable, GAsyncReadyCallback callback,
                           gpointer user_data);
GBytes *relay_download_finish (GAsyncResult *result, GError **error);
