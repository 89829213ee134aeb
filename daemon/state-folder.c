/* Prepares and locks the state folder, and derives the install id. */
#include "config.h"

#include "state-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define INSTALL_ID_LENGTH 12
#define LOCK_TIMEOUT (3 * G_TIME_SPAN_SECOND)
#define LOCK_RETRY (20 * G_TIME_SPAN_MILLISECOND)

struct RelayStateFolder {
  char *path;       /* (owned) */
  char *install_id; /* (owned) */
  int lock;
};

static gboolean
fail_with_errno (const char *path, GError **error)
{
  int code = errno;

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "%s: %s", path, g_strerror (code));
  return FALSE;
}

static gboolean
make_private (const char *path, GError **error)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return fail_with_errno (path, error);
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0 && chmod (path, status.st_mode & S_IRWXU) != 0)
    return fail_with_errno (path, error);
  return TRUE;
}

/* A backup tool or a plain copy may have loosened them. */
static gboolean
repair_modes (const char *folder, GError **error)
{
  g_autoptr (GDir) entries = NULL;
  const char *name = NULL;

  if (!make_private (folder, error))
    return FALSE;
  entries = g_dir_open (folder, 0, error);
  if (entries == NULL)
    return FALSE;

  while ((name = g_dir_read_name (entries)) != NULL) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    g_autoptr (GError) cause = NULL;

    /* The folder's own mode already keeps others out, so a file that cannot be changed is no reason
     * to stop. */
    if (!g_file_test (path, G_FILE_TEST_IS_SYMLINK) && !make_private (path, &cause))
      g_message ("Could not make a file private: %s", cause->message);
  }
  return TRUE;
}

/* The lock is on a file, not on the folder, so that it also holds between machines over NFS. */
static gboolean
take_lock (RelayStateFolder *self, GError **error)
{
  g_autofree char *path = g_build_filename (self->path, "lock", NULL);
  gint64 deadline = g_get_monotonic_time () + LOCK_TIMEOUT;

  self->lock = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (self->lock < 0)
    return fail_with_errno (path, error);

  while (flock (self->lock, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK)
      return fail_with_errno (path, error);
    if (g_get_monotonic_time () > deadline) {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY,
                   _ ("Another session of this user is running Push Relay on “%s”, and only one "
                      "can at a time. Use that session, or log out of it."),
                   self->path);
      return FALSE;
    }
    g_usleep (LOCK_RETRY);
  }
  return TRUE;
}

/* The seed tells apart machines that were cloned with their machine id. It has a file of its own
 * so that it outlives a damaged database. */
static char *
load_seed (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, "install-seed", NULL);
  g_autofree char *seed = NULL;

  if (g_file_test (path, G_FILE_TEST_EXISTS))
    return g_file_get_contents (path, &seed, NULL, error) ? g_steal_pointer (&seed) : NULL;

  seed = g_uuid_string_random ();
  if (!g_file_set_contents_full (path, seed, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                 error))
    return NULL;
  return g_steal_pointer (&seed);
}

static char *
load_machine_id (void)
{
  static const char *const paths[] = {"/etc/machine-id", "/var/lib/dbus/machine-id"};

  for (guint i = 0; i < G_N_ELEMENTS (paths); i++) {
    g_autofree char *id = NULL;

    if (g_file_get_contents (paths[i], &id, NULL, NULL) && *g_strstrip (id) != '\0')
      return g_steal_pointer (&id);
  }
  return g_strdup (g_get_host_name ());
}

/* A keyed hash, as machine-id(5) asks. Changing this recipe would change every client id, and the
 * broker would forget what each one has yet to receive. */
static gboolean
derive_install_id (RelayStateFolder *self, GError **error)
{
  g_autofree char *seed = load_seed (self->path, error);
  g_autofree char *machine = load_machine_id ();
  g_autofree char *subject = NULL;

  if (seed == NULL)
    return FALSE;

  subject = g_strjoin ("\n", "push-relay", seed, self->path, NULL);
  self->install_id = g_compute_hmac_for_string (G_CHECKSUM_SHA256, (const guchar *) machine,
                                                strlen (machine), subject, -1);
  self->install_id[INSTALL_ID_LENGTH] = '\0';
  return TRUE;
}

RelayStateFolder *
relay_state_folder_open (GError **error)
{
  g_autoptr (RelayStateFolder) self = g_new0 (RelayStateFolder, 1);
  g_autofree char *path = g_build_filename (g_get_user_state_dir (), "push-relay", NULL);

  self->lock = -1;
  self->path = g_canonicalize_filename (path, NULL);
  if (g_mkdir_with_parents (self->path, 0700) != 0) {
    fail_with_errno (self->path, error);
    return NULL;
  }
  if (!take_lock (self, error) || !repair_modes (self->path, error) ||
      !derive_install_id (self, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
relay_state_folder_free (RelayStateFolder *self)
{
  if (self->lock >= 0)
    close (self->lock);
  g_free (self->install_id);
  g_free (self->path);
  g_free (self);
}

const char *
relay_state_folder_get_path (RelayStateFolder *self)
{
  return self->path;
}

const char *
relay_state_folder_get_install_id (RelayStateFolder *self)
{
  return self->install_id;
}
