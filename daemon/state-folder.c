/* Prepares and locks the state folder, and derives the install id. */
#include "config.h"

#include "state-folder.h"

#include "util/files.h"
#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define INSTALL_ID_LENGTH 12

struct RelayStateFolder {
  char *path;       /* (owned) */
  char *install_id; /* (owned) */
  int lock;
};

static gboolean
make_private (const char *path, GError **error)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return relay_fail_with_errno (path, error);
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0 && chmod (path, status.st_mode & S_IRWXU) != 0)
    return relay_fail_with_errno (path, error);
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
      relay_message ("state-folder-failed", NULL, "Could not make a file private: %s",
                     cause->message);
  }
  return TRUE;
}

/* What the lock file says of its holder. On a full disk it says nothing. */
static void
sign_lock (int lock)
{
  const char *names[] = {"XDG_SESSION_ID", "XDG_CURRENT_DESKTOP", "WAYLAND_DISPLAY", "DISPLAY"};
  g_autoptr (GString) holder = g_string_new (NULL);

  g_string_printf (holder, "%s, PID %d", g_get_host_name (), (int) getpid ());
  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    if (g_getenv (names[i]) != NULL)
      g_string_append_printf (holder, ", %s=%s", names[i], g_getenv (names[i]));
  }
  if (ftruncate (lock, 0) != 0 || write (lock, holder->str, holder->len) < 0)
    relay_debug ("state-folder-failed", NULL, "Could not write to the lock file: %s",
                 g_strerror (errno));
}

/* The lock is on a file, not on the folder, so that it also holds between machines over NFS. */
static gboolean
take_lock (RelayStateFolder *self, GError **error)
{
  g_autofree char *path = g_build_filename (self->path, "lock", NULL);
  g_autofree char *name = g_filename_display_name (self->path);
  g_autofree char *holder = NULL;

  self->lock = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (self->lock < 0)
    return relay_fail_with_errno (path, error);
  if (flock (self->lock, LOCK_EX | LOCK_NB) == 0) {
    sign_lock (self->lock);
    return TRUE;
  }

  if (errno != EWOULDBLOCK) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 _ ("The file system of “%s” cannot lock files (%s). Turn on its locking, or make "
                    "that folder a link to one on a local disk."),
                 name, g_strerror (errno));
    return FALSE;
  }
  g_file_get_contents (path, &holder, NULL, NULL);
  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_BUSY,
      _ ("Another session of this user (%s) is running Push Relay on “%s”, and only one "
         "can at a time. Use that session, or log out of it."),
      holder != NULL && *holder != '\0' && g_utf8_validate (holder, -1, NULL) ? holder : "?", name);
  return FALSE;
}

static gboolean
save (const char *path, const char *text, gssize length, GError **error)
{
  return g_file_set_contents_full (path, text, length,
                                   G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                   0600, error);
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
  return save (path, seed, -1, error) ? g_steal_pointer (&seed) : NULL;
}

/* Whether `other` is a second folder with the same seed. */
static gboolean
is_twin (const char *folder, const char *other, const char *seed)
{
  g_autofree char *path = g_build_filename (other, "install-seed", NULL);
  g_autofree char *other_seed = NULL;

  return g_file_get_contents (path, &other_seed, NULL, NULL) && g_str_equal (seed, other_seed) &&
         !relay_is_same_file (folder, other);
}

/* A folder's name is the path at which it was first opened. The file `origin` has that name, a NUL,
 * and where the folder was last. If a folder with our seed is still there, we are a copy of it. */
static char *
load_name (const char *folder, const char *seed)
{
  g_autofree char *path = g_build_filename (folder, "origin", NULL);
  g_autofree char *place = realpath (folder, NULL);
  g_autofree char *old = NULL;
  g_autoptr (GString) new = g_string_new (folder);
  g_autoptr (GError) error = NULL;
  gsize length = 0;

  if (g_file_get_contents (path, &old, &length, NULL) && strlen (old) < length) {
    const char *old_place = old + strlen (old) + 1;

    if (g_strcmp0 (old_place, place) == 0)
      return g_steal_pointer (&old);
    /* A copy may lie where its original began, so its path alone would not do. */
    if (is_twin (folder, old_place, seed))
      g_string_append_printf (new, "\n%s", old);
    else
      g_string_assign (new, old);
  }
  g_string_append (g_string_append_c (new, '\0'), place != NULL ? place : folder);
  if (!save (path, new->str, (gssize) new->len, &error))
    relay_message ("state-folder-failed", NULL, "Could not note where the state folder is: %s",
                   error->message);
  return g_strdup (new->str);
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
  g_autofree char *name = NULL;
  g_autofree char *subject = NULL;

  if (seed == NULL)
    return FALSE;

  name = load_name (self->path, seed);
  subject = g_strjoin ("\n", "push-relay", seed, name, NULL);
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
    relay_fail_with_errno (self->path, error);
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
