/* The numbers on the apps' launcher icons. */
#pragma once

#include <gio/gio.h>

typedef struct RelayBadges RelayBadges;

RelayBadges *relay_badges_new (GDBusConnection *bus);
void relay_badges_free (RelayBadges *self);

/* If that is a change, it announces the sum over the app's profiles. */
void relay_badges_set (RelayBadges *self, const char *app, guint32 count);
gboolean relay_badges_is_empty (const RelayBadges *self);
