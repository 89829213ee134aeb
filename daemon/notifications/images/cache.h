/* The folder from which the notification server reads images. */
#pragma once

#include <glib.h>

#define RELAY_CACHE_FILES 200
#define RELAY_CACHE_BYTES ((goffset) 50 * 1024 * 1024)

/* Returns the file's path. The oldest files make room for it. */
char *relay_image_cache_save (const char *app, GBytes *image, GError **error);
void relay_image_cache_erase (const char *app);
