/* What the files of the library's driver share. */
#pragma once

#include <push-relay.h>

const char *driver_nick (GType type, int value);
void driver_print_error (const char *kind, const GError *error);
/* Makes an object from `name=value` words, and skips the others. A list has commas. */
gpointer driver_make (GType type, GStrv words);
GStrv driver_pick_topics (GStrv words);

/* Each returns FALSE for a command that is not its own. */
gboolean driver_run_version_2 (PushRelayClient *client, const char *verb, GStrv words,
                               char **answer, GError **error);
gboolean driver_run_scenario (PushRelayClient *client, const char *verb, GStrv words);
