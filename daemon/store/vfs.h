/* SQLite's access to its files, with three additions: stale bytes never reach the database file,
 * a write can take room from the reserve, and the log can be flushed after its commit. */
#pragma once

#include <glib.h>

/* The database must be limited to this, 128 GiB, for the kinds of page to be told apart. */
#define RELAY_MAX_PAGES 33554431

typedef struct RelayVfs RelayVfs;

/* It serves one connection, and must outlive it. `folder` is NULL in memory. */
RelayVfs *relay_vfs_new (const char *folder);
void relay_vfs_free (RelayVfs *self);
/* For sqlite3_open_v2(). */
const char *relay_vfs_get_name (RelayVfs *self);

/* From now on, zeroes the unused space of each page that is written to the database file. */
void relay_vfs_clean_pages (RelayVfs *self);

/* The reserve is a file that only takes room, and gives it up so that deleting works on a full
 * disk. Filling it takes as much of its size as the disk has, but nothing until it is wanted. */
gboolean relay_vfs_has_reserve (RelayVfs *self);
void relay_vfs_want_reserve (RelayVfs *self);
void relay_vfs_fill_reserve (RelayVfs *self);
/* Whether the log may take room from the reserve. The database file always may. */
void relay_vfs_allow_reserve (RelayVfs *self, gboolean allowed);
/* Whether any was taken since the last call. */
gboolean relay_vfs_take_reserve_used (RelayVfs *self);
/* Whether the log may hold writes that are not on disk. */
gboolean relay_vfs_is_log_dirty (RelayVfs *self);
