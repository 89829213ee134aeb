/* Fetches the images of notifications into the cache: a few at a time, and none for long. */
#pragma once

#include "core/ports/clock.h"

#define RELAY_MAX_DOWNLOADS 4
#define RELAY_IMAGE_TIME (3 * G_TIME_SPAN_SECOND) /* the wait for a turn included */

typedef struct RelayImages RelayImages;
typedef struct RelayFetch RelayFetch;

/* Called once, from the main loop. `path` is NULL when there is no image, for whatever cause. */
typedef void (*RelayFetchFunc) (const char *path, gpointer user_data);

/* `ca_file` may be NULL, and is not read before the first fetch. */
RelayImages *relay_images_new (RelayClock *clock, const char *ca_file);
/* Every fetch must have been freed. */
void relay_images_free (RelayImages *self);

RelayFetch *relay_images_fetch (RelayImages *self, const char *app, const char *url,
                                gboolean allow_http, RelayFetchFunc done, gpointer user_data);
/* Abandons it, if it is still under way. `done` may call this. */
void relay_fetch_free (RelayFetch *fetch);
