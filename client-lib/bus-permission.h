/* Whether a Flatpak's sandbox lets it reach the daemon. */
#pragma once

#include <glib.h>

/* Takes the path of a file like /.flatpak-info. FALSE if there is none, as outside a Flatpak. */
gboolean client_lacks_bus_permission (const char *info_path);
