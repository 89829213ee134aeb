/* The state folder. */
#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <openssl/rand.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOM "\xef\xbb\xbf"
#define SESSIONS_FILE "sessions.ini"

char *
broker_random_hex (gsize bytes)
{
  g_autofree guint8 *random = g_malloc (bytes);
  GString *text = g_string_new (NULL);

  if (RAND_bytes (random, (int) bytes) != 1)
    g_error ("OpenSSL has no random numbers");
  for (gsize i = 0; i < bytes; i++)
    g_string_append_printf (text, "%02x", random[i]);
  return g_string_free (text, FALSE);
}

char *
broker_random_digits (gsize count)
{
  GString *digits = g_string_new (NULL);

  while (digits->len < count) {
    g_autofree char *hex = broker_random_hex (1);

    if (g_ascii_isdigit (hex[0]))
      g_string_append_c (digits, hex[0]);
  }
  return g_string_free (digits, FALSE);
}

char *
broker_random_id (void)
{
  gint64 now = g_get_real_time ();
  g_autofree char *random = broker_random_hex (4);

  return g_strdup_printf ("%08x%05x%.7s", (guint) (now / G_USEC_PER_SEC),
                          (guint) (now % G_USEC_PER_SEC), random);
}

char *
broker_folder_build_path (const BrokerFolder *self, const char *name)
{
  return g_build_filename (self->path, name, NULL);
}

char *
broker_folder_read (const BrokerFolder *self, const char *name, GError **error)
{
  g_autofree char *path = broker_folder_build_path (self, name);
  g_autofree char *text = NULL;

  if (!g_file_get_contents (path, &text, NULL, error))
    return NULL;
  return g_strstrip (g_strdup (g_str_has_prefix (text, BOM) ? text + strlen (BOM) : text));
}

gboolean
broker_folder_write (const BrokerFolder *self, const char *name, const char *text, GError **error)
{
  g_autofree char *path = broker_folder_build_path (self, name);
  g_autofree char *line = g_strconcat (text, g_str_has_suffix (text, "\n") ? "" : "\n", NULL);

  return g_file_set_contents_full (
      path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
      error);
}

gboolean
broker_folder_save_sessions (const BrokerFolder *self, GError **error)
{
  g_autofree char *text = g_key_file_to_data (self->sessions, NULL, NULL);

  return broker_folder_write (self, SESSIONS_FILE, text, error);
}

static gboolean
has_file (const BrokerFolder *self, const char *name)
{
  g_autofree char *path = broker_folder_build_path (self, name);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static gboolean
load_secret (BrokerFolder *self, const char *name, gsize bytes, char **secret, GError **error)
{
  if (!has_file (self, name)) {
    *secret = broker_random_hex (bytes);
    return broker_folder_write (self, name, *secret, error);
  }
  *secret = broker_folder_read (self, name, error);
  if (*secret != NULL && **secret == '\0') {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "The file %s/%s is empty. Delete it to get a new one.", self->path, name);
    return FALSE;
  }
  return *secret != NULL;
}

static gboolean
load_sessions (BrokerFolder *self, GError **error)
{
  g_autofree char *path = broker_folder_build_path (self, SESSIONS_FILE);

  if (!has_file (self, SESSIONS_FILE) ||
      g_key_file_load_from_file (self->sessions, path, G_KEY_FILE_NONE, error))
    return TRUE;
  g_prefix_error (error, "Cannot read %s (delete it to end all sessions): ", path);
  return FALSE;
}

/* Returns what is wrong, or NULL. */
static const char *
take_folder (BrokerFolder *self)
{
  struct stat status;

  if (g_mkdir_with_parents (self->path, 0700) != 0)
    return g_strerror (errno);
  self->lock = open (self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (self->lock < 0 || fstat (self->lock, &status) != 0)
    return g_strerror (errno);
  if (status.st_uid != geteuid () || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return "Other users can write to it";
  if (flock (self->lock, LOCK_EX | LOCK_NB) != 0)
    return errno == EWOULDBLOCK ? "Another broker is using it" : g_strerror (errno);
  return NULL;
}

BrokerFolder *
broker_folder_open (const char *path, GError **error)
{
  g_autoptr (BrokerFolder) self = g_new0 (BrokerFolder, 1);

  self->path = g_canonicalize_filename (path, NULL);
  self->lock = -1;
  self->sessions = g_key_file_new ();

  const char *problem = take_folder (self);
  if (problem != NULL) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                 "Cannot use the folder %s: %s. Choose another with --state-dir.", self->path,
                 problem);
    return NULL;
  }
  if (!load_secret (self, "api-key", 32, &self->api_key, error) ||
      !load_secret (self, "jwt-key", 32, &self->jwt_key, error) ||
      !load_secret (self, "server-key", 32, &self->server_key, error) ||
      !load_secret (self, "password", 12, &self->password, error) || !load_sessions (self, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
broker_folder_free (BrokerFolder *self)
{
  if (self->lock >= 0)
    close (self->lock);
  g_key_file_unref (self->sessions);
  g_free (self->password);
  g_free (self->server_key);
  g_free (self->jwt_key);
  g_free (self->api_key);
  g_free (self->path);
  g_free (self);
}
