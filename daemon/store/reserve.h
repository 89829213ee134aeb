/* A file that only takes room, and gives it up so that deleting works on a full disk. */
#pragma once

#include <glib.h>

#define RELAY_RESERVE_FILE "reserve"

typedef struct RelayReserve RelayReserve;

/* Does not touch the disk. */
RelayReserve *relay_reserve_new (const char *folder);
void relay_reserve_free (RelayReserve *self);

gboolean relay_reserve_exists (RelayReserve *self);
/* Takes as much of its size as the disk has. */
void relay_reserve_fill (RelayReserve *self);
/* Returns FALSE if nothing is left. */
gboolean relay_reserve_release_some (RelayReserve *self);
