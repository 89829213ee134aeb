/* Fetches the images of notifications into the cache: a few at a time, and none for long. */
#pragma once

#include "core/ports/clock.h"
#include "notifications/images/download.h"

#define RELAY_MAX_DOWNLOADS 4
#define RELAY_IMAGE_TIMEOUT (3 * G_TIME_SPAN_SECOND) /* the wait for a slot included */

typedef struct RelayImages RelayImages;
typedef struct RelayFetch RelayFetch;

/* Called once, from the main loop. `path` is NULL when there is no image, for whatever cause. */
typedef void (*RelayFetchFunc) (const char *path, gpointer user_data);

RelayImages *relay_images_new (RelayClock *clock, RelayConnector *connector);
/* Every fetch must have been freed. */
void relay_images_free (RelayImages *self);

RelayFetch *relay_images_fetch (RelayImages *self, const char *app, const RelayImageSource *source,
                                RelayFetchFunc done, gpointer user_data);
/* Abandons it, if it is still under way. `done` may call this. */
void relay_fetch_free (RelayFetch *fetch);
