/* Allocates and releases the reserve. */
#include "config.h"

#include "store/reserve.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Small steps leave little for another program that is filling the disk to take. */
#define STEP_SIZE ((off_t) 256 * 1024)
#define FULL_SIZE (24 * STEP_SIZE)

struct RelayReserve {
  char *path; /* (owned) */
};

RelayReserve *
relay_reserve_new (const char *folder)
{
  RelayReserve *self = g_new (RelayReserve, 1);

  self->path = g_build_filename (folder, RELAY_RESERVE_FILE, NULL);
  return self;
}

void
relay_reserve_free (RelayReserve *self)
{
  g_free (self->path);
  g_free (self);
}

gboolean
relay_reserve_exists (RelayReserve *self)
{
  return g_file_test (self->path, G_FILE_TEST_EXISTS);
}

static off_t
get_size (RelayReserve *self)
{
  GStatBuf status;

  return g_stat (self->path, &status) == 0 ? status.st_size : 0;
}

void
relay_reserve_fill (RelayReserve *self)
{
  int fd = g_open (self->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  off_t size = get_size (self);

  if (fd < 0)
    return;
  while (size < FULL_SIZE && posix_fallocate (fd, size, STEP_SIZE) == 0)
    size += STEP_SIZE;
  g_close (fd, NULL);
}

gboolean
relay_reserve_release_some (RelayReserve *self)
{
  off_t size = get_size (self);

  return size > 0 && truncate (self->path, MAX (size - STEP_SIZE, 0)) == 0;
}
