/* Fetches the images of notifications into a cache, from which the notification server reads them.
 */
#pragma once

#include "core/ports/clock.h"
#include "net/transport.h"

#include <glib.h>

#define RELAY_CACHE_FILES 200
#define RELAY_CACHE_BYTES ((goffset) 50 * 1024 * 1024)

/* Returns the file's path. The oldest files make room for it. */
char *relay_image_cache_save (const char *app, GBytes *image, GError **error);
void relay_image_cache_erase (const char *app);

#define RELAY_MAX_IMAGE_SIZE ((gsize) 5 * 1024 * 1024)

/* Where an image is, and what its account allows. */
typedef struct {
  const char *url;
  const char *endpoint; /* the app's API endpoint; empty when it has none */
  const char *push_url; /* an image may be no more private than the broker, and no less secure */
} RelayImageSource;

#define RELAY_MAX_DOWNLOADS 4
#define RELAY_IMAGE_TIMEOUT (3 * G_TIME_SPAN_SECOND) /* the wait for a slot included */

typedef struct RelayImages RelayImages;
typedef struct RelayFetch RelayFetch;

/* Called once, from the main loop. `path` is NULL when there is no image, for whatever cause. */
typedef void (*RelayFetchFunc) (const char *path, gpointer user_data);

RelayImages *relay_images_new (RelayClock *clock, RelayConnector *connector);
/* Every fetch must have been freed. */
void relay_images_free (RelayImages *self);

/* It sends no credential. */
RelayFetch *relay_images_fetch (RelayImages *self, const char *app, const RelayImageSource *source,
                                RelayFetchFunc done, gpointer user_data);
/* Abandons it, if it is still under way. `done` may call this. */
void relay_fetch_free (RelayFetch *fetch);
