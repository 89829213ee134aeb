/* App names: the id of a desktop file, optionally followed by `/profile`. */
#pragma once

#include <glib.h>

/* The limit for the id, and for the profile. */
#define RELAY_MAX_APP_NAME_PART 255

gboolean relay_app_name_is_valid (const char *name);
/* The id without the profile. It names the app's desktop file, and need not be a valid bus name. */
char *relay_app_name_dup_id (const char *name);
gboolean relay_app_name_has_id (const char *name, const char *id);
