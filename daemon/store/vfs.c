/* SQLite's own VFS, with the write and sync methods of the database and its log wrapped. */
#include "config.h"

#include "store/vfs.h"

#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sqlite3.h>
#include <unistd.h>

/* From https://www.sqlite.org/fileformat.html, "B-tree Pages". */
#define FILE_HEADER_SIZE 100
#define INTERIOR_INDEX_PAGE 2
#define INTERIOR_TABLE_PAGE 5
#define LEAF_INDEX_PAGE 10
#define LEAF_TABLE_PAGE 13
#define POINTER_MAP_ENTRY_SIZE 5
#define LOCK_BYTE_OFFSET 0x40000000

/* Small steps leave little for another program that is filling the disk to take. */
#define RESERVE_STEP ((off_t) 256 * 1024)
#define RESERVE_SIZE (24 * RESERVE_STEP)

typedef struct {
  sqlite3_io_methods methods; /* first, so that a file's pMethods points to this struct */
  const sqlite3_io_methods *real;
  RelayVfs *vfs;
} Wrapper;

struct RelayVfs {
  sqlite3_vfs vfs; /* first */
  sqlite3_vfs *real;
  char *name; /* (owned) */
  Wrapper database;
  Wrapper log;
  char *reserve; /* (owned): its path; NULL in memory */
  gboolean cleans_pages;
  gboolean reserve_wanted;
  gboolean reserve_allowed;
  gboolean reserve_used;
  gboolean log_dirty;
};

/* Returns -1 if there is none. */
static off_t
measure_reserve (RelayVfs *self)
{
  GStatBuf status;

  return self->reserve != NULL && g_stat (self->reserve, &status) == 0 ? status.st_size : -1;
}

gboolean
relay_vfs_has_reserve (RelayVfs *self)
{
  return measure_reserve (self) >= 0;
}

void
relay_vfs_fill_reserve (RelayVfs *self)
{
  int fd = self->reserve != NULL ? g_open (self->reserve, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
  off_t size = measure_reserve (self);

  if (fd < 0)
    return;
  if (!self->reserve_wanted && size > 0 && ftruncate (fd, 0) != 0)
    relay_debug ("reserve-failed", NULL, "Could not empty the reserve: %s", g_strerror (errno));
  while (self->reserve_wanted && size < RESERVE_SIZE &&
         posix_fallocate (fd, size, RESERVE_STEP) == 0)
    size += RESERVE_STEP;
  g_close (fd, NULL);
}

void
relay_vfs_want_reserve (RelayVfs *self)
{
  self->reserve_wanted = TRUE;
  relay_vfs_fill_reserve (self);
}

static gboolean
release_some (RelayVfs *self)
{
  off_t size = measure_reserve (self);

  return size > 0 && truncate (self->reserve, MAX (size - RESERVE_STEP, 0)) == 0;
}

static const Wrapper *
get_wrapper (sqlite3_file *file)
{
  return (const Wrapper *) file->pMethods;
}

static int
write_with_reserve (sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
  RelayVfs *self = get_wrapper (file)->vfs;

  for (;;) {
    int result = get_wrapper (file)->real->xWrite (file, data, size, offset);
    gboolean is_full = result == SQLITE_FULL || (result == SQLITE_IOERR_WRITE && errno == EDQUOT);

    if (!is_full || !release_some (self))
      return result;
    self->reserve_used = TRUE;
  }
}

/* Pages count from 0 here. A map moves up by one if it would fall on the page with the lock byte.
 */
static gboolean
is_pointer_map (gint64 page, int size)
{
  gint64 interval = size / POINTER_MAP_ENTRY_SIZE + 1;
  gint64 map = (page - 1) / interval * interval + 1;

  return page == map + (map == LOCK_BYTE_OFFSET / size);
}

static int
read_uint16 (const guint8 *bytes)
{
  return bytes[0] << 8 | bytes[1];
}

/* Finds the unused space between a b-tree page's cell pointers and its cells. Overflow and freelist
 * pages begin with a page number, whose first byte is below 2 within RELAY_MAX_PAGES. */
static gboolean
find_gap (const guint8 *page, int size, gint64 offset, int *start, int *end)
{
  int header = offset == 0 ? FILE_HEADER_SIZE : 0;
  gboolean is_leaf = page[header] == LEAF_INDEX_PAGE || page[header] == LEAF_TABLE_PAGE;

  if (!is_leaf && page[header] != INTERIOR_INDEX_PAGE && page[header] != INTERIOR_TABLE_PAGE)
    return FALSE;
  *start = header + (is_leaf ? 8 : 12) + 2 * read_uint16 (page + header + 3);
  *end = read_uint16 (page + header + 5);
  return *start < *end && *end <= size && !is_pointer_map (offset / size, size);
}

/* secure_delete zeroes what is deleted, but a row that moved to another page leaves a copy in the
 * gap of its old one. SQLite never reads the gap, and writes this file in whole pages. */
static int
write_database (sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
  g_autofree guint8 *clean = NULL;
  int start, end;

  if (get_wrapper (file)->vfs->cleans_pages && find_gap (data, size, offset, &start, &end)) {
    clean = g_memdup2 (data, (gsize) size);
    memset (clean + start, 0, (gsize) (end - start));
  }
  return write_with_reserve (file, clean != NULL ? clean : data, size, offset);
}

static int
write_log (sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
  const Wrapper *wrapper = get_wrapper (file);

  wrapper->vfs->log_dirty = TRUE;
  if (wrapper->vfs->reserve_allowed)
    return write_with_reserve (file, data, size, offset);
  return wrapper->real->xWrite (file, data, size, offset);
}

static int
sync_log (sqlite3_file *file, int flags)
{
  const Wrapper *wrapper = get_wrapper (file);
  int result = wrapper->real->xSync (file, flags);

  wrapper->vfs->log_dirty = result != SQLITE_OK;
  return result;
}

static void
wrap (RelayVfs *self, Wrapper *wrapper, sqlite3_file *file)
{
  *wrapper = (Wrapper){*file->pMethods, file->pMethods, self};
  file->pMethods = &wrapper->methods;
}

static int
open_file (sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *out_flags)
{
  RelayVfs *self = (RelayVfs *) vfs;
  int result = self->real->xOpen (self->real, name, file, flags, out_flags);

  if (result == SQLITE_OK && (flags & SQLITE_OPEN_MAIN_DB)) {
    wrap (self, &self->database, file);
    self->database.methods.xWrite = write_database;
  } else if (result == SQLITE_OK && (flags & SQLITE_OPEN_WAL)) {
    wrap (self, &self->log, file);
    self->log.methods.xWrite = write_log;
    self->log.methods.xSync = sync_log;
    /* A daemon that was killed may have left commits that it never flushed. */
    self->log_dirty = TRUE;
  }
  return result;
}

RelayVfs *
relay_vfs_new (const char *folder)
{
  RelayVfs *self = g_new0 (RelayVfs, 1);

  self->real = sqlite3_vfs_find (NULL);
  self->name = g_strdup_printf ("relay-%p", (void *) self);
  self->reserve = folder != NULL ? g_build_filename (folder, "reserve", NULL) : NULL;
  self->vfs = *self->real;
  self->vfs.zName = self->name;
  self->vfs.xOpen = open_file;
  sqlite3_vfs_register (&self->vfs, FALSE);
  return self;
}

void
relay_vfs_free (RelayVfs *self)
{
  sqlite3_vfs_unregister (&self->vfs);
  g_free (self->reserve);
  g_free (self->name);
  g_free (self);
}

const char *
relay_vfs_get_name (RelayVfs *self)
{
  return self->name;
}

void
relay_vfs_clean_pages (RelayVfs *self)
{
  self->cleans_pages = TRUE;
}

void
relay_vfs_allow_reserve (RelayVfs *self, gboolean allowed)
{
  self->reserve_allowed = allowed;
}

gboolean
relay_vfs_take_reserve_used (RelayVfs *self)
{
  gboolean used = self->reserve_used;

  self->reserve_used = FALSE;
  return used;
}

gboolean
relay_vfs_is_log_dirty (RelayVfs *self)
{
  return self->log_dirty;
}
