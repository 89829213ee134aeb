/* Reads a length of time as people write it. */
#pragma once

#include <glib.h>

/* Takes "45s", "90m", "1h30m", "1.5 hours" or "2d", up to a year. A number alone counts as seconds
 * if `unit_optional`. Anything else, or no time at all, is a usage error that names `option`. */
gboolean cli_parse_duration (const char *option, const char *text, gboolean unit_optional,
                             GTimeSpan *duration, GError **error);
