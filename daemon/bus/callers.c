/* Looks each sender up once, and holds its calls until the answer is certain. A Flatpak is known by
 * /.flatpak-info, which Flatpak puts in every sandbox where the app cannot change it. */
#include "config.h"

#include "bus/callers.h"

#include "push-relay-error.h"
#include "util/app-name.h"
#include "util/bus.h"
#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixfdlist.h>
#include <gio/gunixinputstream.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define FUSE_SUPER_MAGIC 0x65735546 /* which older kernel headers lack */
#define MAX_INFO_SIZE (1024L * 1024)
#define MARKER_PREFIX ".push-relay-"

struct RelayCallers {
  GDBusConnection *bus; /* (owned) */
  GHashTable *callers;  /* (owned) sender → Caller */
  GCancellable *cancellable;
  RelayCallerLeft left;
  gpointer user_data;
};

typedef struct {
  RelayCallers *owner;
  char *sender; /* (owned) */
  RelaySandbox sandbox;
  GError *error; /* (owned) (nullable) */
  gboolean known;
  GQueue pending_calls;
  guint watch;
} Caller;

typedef struct {
  RelayCallerIdentified done;
  gpointer data;
} PendingCall;

static gboolean
fail (GError **error, const char *what, const char *why)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", what, why);
  return FALSE;
}

/* Takes `fd`. */
static gboolean
read_info (int fd, RelaySandbox *sandbox, GError **error)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (fd, TRUE);
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_autofree char *contents = NULL;
  g_autofree char *name = NULL;
  g_auto (GStrv) shared = NULL;
  struct stat status;
  gsize length = 0;

  if (fstat (fd, &status) != 0 || !S_ISREG (status.st_mode) || status.st_size > MAX_INFO_SIZE)
    return fail (error, ".flatpak-info", "not a small regular file");

  contents = g_malloc0 (status.st_size + 1);
  if (!g_input_stream_read_all (stream, contents, status.st_size, &length, NULL, error))
    return FALSE;

  /* GKeyFile's own errors quote the file, which is not ours to put in a log. */
  if (g_key_file_load_from_data (info, contents, length, G_KEY_FILE_NONE, NULL))
    name = g_key_file_get_string (info, "Application", "name", NULL);
  if (name == NULL || !g_application_id_is_valid (name))
    return fail (error, ".flatpak-info", "no valid application id");

  sandbox->app_id = g_steal_pointer (&name);
  sandbox->data_folder = g_key_file_get_string (info, "Instance", "instance-path", NULL);
  shared = g_key_file_get_string_list (info, "Context", "shared", NULL, NULL);
  sandbox->lacks_network =
      shared == NULL || !g_strv_contains ((const char *const *) shared, "network");
  return TRUE;
}

/* The kernel hides the root of a process that has a capability which we lack, or that is not
 * dumpable, but it shows the mounts. Those have ids that no other mount namespace has, so an equal
 * list proves that the process has our namespace and our root, which no sandbox has. */
static gboolean
has_our_root (guint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/mountinfo", pid);
  g_autofree char *theirs = NULL;
  g_autofree char *ours = NULL;

  return g_file_get_contents (path, &theirs, NULL, NULL) &&
         g_file_get_contents ("/proc/self/mountinfo", &ours, NULL, NULL) && *ours != '\0' &&
         g_str_equal (theirs, ours);
}

gboolean
relay_flatpak_identify (guint32 pid, RelaySandbox *sandbox, GError **error)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/root", pid);
  int root = open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  int code = errno;
  int info = -1;
  struct statfs system;

  /* Two steps, because a process that is gone gives ENOENT just as a missing file does. */
  *sandbox = (RelaySandbox){0};
  if (root < 0 && code == EACCES && has_our_root (pid))
    root = open ("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (root < 0)
    return fail (error, path, g_strerror (code));

  info = openat (root, ".flatpak-info", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
  code = errno;
  /* FUSE hides a toolbox's files from us. The root of a Flatpak is a tmpfs. */
  if (info < 0 && code == EACCES && fstatfs (root, &system) == 0 &&
      system.f_type == FUSE_SUPER_MAGIC)
    code = ENOENT;
  close (root);

  if (info >= 0)
    return read_info (info, sandbox, error);
  return code == ENOENT || fail (error, ".flatpak-info", g_strerror (code));
}

void
relay_sandbox_clear (RelaySandbox *sandbox)
{
  g_clear_pointer (&sandbox->app_id, g_free);
  g_clear_pointer (&sandbox->data_folder, g_free);
}

static char *
create_marker (const char *folder)
{
  g_autofree char *random = g_uuid_string_random ();
  g_autofree char *path = g_strconcat (folder, "/" MARKER_PREFIX, random, NULL);
  int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  gboolean durable = fd >= 0 && fsync (fd) == 0;

  if (fd >= 0)
    close (fd);
  return durable ? g_steal_pointer (&path) : NULL;
}

char *
relay_flatpak_mark_data_folder (const char *folder)
{
  g_autoptr (GDir) entries =
      folder != NULL && g_path_is_absolute (folder) ? g_dir_open (folder, 0, NULL) : NULL;
  const char *name = NULL;

  if (entries == NULL)
    return NULL;
  while ((name = g_dir_read_name (entries)) != NULL) {
    if (g_str_has_prefix (name, MARKER_PREFIX) &&
        g_uuid_string_is_valid (name + strlen (MARKER_PREFIX)))
      return g_build_filename (folder, name, NULL);
  }
  return create_marker (folder);
}

static gboolean
is_missing (const char *path)
{
  struct stat status;

  return lstat (path, &status) != 0 && errno == ENOENT;
}

gboolean
relay_flatpak_data_was_deleted (const char *marker)
{
  g_autofree char *folder = NULL;
  g_autofree char *parent = NULL;

  if (marker == NULL || *marker == '\0' || !is_missing (marker))
    return FALSE;
  folder = g_path_get_dirname (marker);
  parent = g_path_get_dirname (folder);
  return g_file_test (is_missing (folder) ? parent : folder, G_FILE_TEST_IS_DIR);
}

static void
deny (Caller *caller, const char *cause)
{
  if (caller->error != NULL)
    return;
  relay_debug ("caller-unknown", NULL, "Cannot identify %s: %s", caller->sender, cause);
  relay_sandbox_clear (&caller->sandbox);
  g_set_error (&caller->error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_ACCESS_DENIED,
               _ ("Push Relay cannot tell which app is calling (%s)."), cause);
}

/* `known` is set last, so that a call made from `done` goes to the back of the queue. */
static void
complete_pending_calls (Caller *caller)
{
  while (!g_queue_is_empty (&caller->pending_calls)) {
    g_autofree PendingCall *call = g_queue_pop_head (&caller->pending_calls);

    call->done (&caller->sandbox, caller->error, call->data);
  }
  caller->known = TRUE;
}

static void
give_up (Caller *caller, const char *cause)
{
  if (!caller->known) {
    deny (caller, cause);
    complete_pending_calls (caller);
  }
}

static void
caller_free (gpointer data)
{
  Caller *caller = data;

  give_up (caller, "the daemon is stopping");
  g_clear_handle_id (&caller->watch, g_bus_unwatch_name);
  g_clear_error (&caller->error);
  relay_sandbox_clear (&caller->sandbox);
  g_free (caller->sender);
  g_free (caller);
}

static void
on_present (GDBusConnection *bus, const char *name, const char *name_owner, gpointer data)
{
  complete_pending_calls (data);
}

static void
on_left (GDBusConnection *bus, const char *name, gpointer data)
{
  Caller *caller = data;
  RelayCallers *self = caller->owner;
  g_autofree char *sender = g_strdup (name);

  give_up (caller, "it has left the bus");
  g_hash_table_remove (self->callers, sender);
  self->left (sender, self->user_data);
}

/* Newer buses pin the process with a pidfd, which turns readable when the process ends. */
static gboolean
pinned_process_ended (GVariant *credentials, GUnixFDList *fds)
{
  GPollFD process = {.events = G_IO_IN};
  gint32 index = 0;

  if (fds == NULL || !g_variant_lookup (credentials, "ProcessFD", "h", &index) || index < 0 ||
      index >= g_unix_fd_list_get_length (fds))
    return FALSE;
  process.fd = g_unix_fd_list_peek_fds (fds, NULL)[index];
  return g_poll (&process, 1, 0) != 0;
}

static void
inspect_process (Caller *caller, GVariant *reply, GUnixFDList *fds)
{
  g_autoptr (GVariant) credentials = g_variant_get_child_value (reply, 0);
  g_autoptr (GError) error = NULL;
  guint32 pid = 0;

  if (!g_variant_lookup (credentials, "ProcessID", "u", &pid))
    deny (caller, "the bus does not know its process");
  else if (!relay_flatpak_identify (pid, &caller->sandbox, &error))
    deny (caller, error->message);
  else if (pinned_process_ended (credentials, fds))
    deny (caller, "its process has ended");
}

static void
on_credentials (GObject *bus, GAsyncResult *result, gpointer data)
{
  g_autoptr (GUnixFDList) fds = NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_connection_call_with_unix_fd_list_finish (
      G_DBUS_CONNECTION (bus), &fds, result, &error);
  Caller *caller = data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (reply != NULL)
    inspect_process (caller, reply, fds);
  else
    deny (caller, error->message);

  /* The watch starts only now, so its first report also says whether the sender outlived the
   * inspection. If it did not, its pid may have been another process's by then. */
  caller->watch = g_bus_watch_name_on_connection (G_DBUS_CONNECTION (bus), caller->sender,
                                                  G_BUS_NAME_WATCHER_FLAGS_NONE, on_present,
                                                  on_left, caller, NULL);
}

static Caller *
look_up (RelayCallers *self, const char *sender)
{
  Caller *caller = g_new0 (Caller, 1);

  caller->owner = self;
  caller->sender = g_strdup (sender);
  g_hash_table_insert (self->callers, caller->sender, caller);
  g_dbus_connection_call_with_unix_fd_list (self->bus, RELAY_DBUS, "GetConnectionCredentials",
                                            g_variant_new ("(s)", sender),
                                            G_VARIANT_TYPE ("(a{sv})"), G_DBUS_CALL_FLAGS_NONE, -1,
                                            NULL, self->cancellable, on_credentials, caller);
  return caller;
}

void
relay_callers_identify (RelayCallers *self, const char *sender, RelayCallerIdentified done,
                        gpointer data)
{
  Caller *caller = g_hash_table_lookup (self->callers, sender);
  PendingCall call = {done, data};

  if (caller == NULL)
    caller = look_up (self, sender);
  if (caller->known)
    done (&caller->sandbox, caller->error, data);
  else
    g_queue_push_tail (&caller->pending_calls, g_memdup2 (&call, sizeof call));
}

gboolean
relay_sandbox_may_act_for (const RelaySandbox *sandbox, const char *app)
{
  return sandbox->app_id == NULL || relay_app_name_has_id (app, sandbox->app_id);
}

GPtrArray *
relay_callers_list (RelayCallers *self, const char *app)
{
  GPtrArray *senders = g_ptr_array_new ();
  GHashTableIter iter;
  const Caller *caller;

  g_hash_table_iter_init (&iter, self->callers);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &caller)) {
    /* One is watched as soon as its process has been inspected. */
    if (caller->watch != 0 && caller->error == NULL &&
        relay_sandbox_may_act_for (&caller->sandbox, app))
      g_ptr_array_add (senders, caller->sender);
  }
  return senders;
}

RelayCallers *
relay_callers_new (GDBusConnection *bus, RelayCallerLeft left, gpointer user_data)
{
  RelayCallers *self = g_new0 (RelayCallers, 1);

  self->bus = g_object_ref (bus);
  self->callers = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, caller_free);
  self->cancellable = g_cancellable_new ();
  self->left = left;
  self->user_data = user_data;
  return self;
}

void
relay_callers_free (RelayCallers *self)
{
  g_cancellable_cancel (self->cancellable);
  g_hash_table_unref (self->callers);
  g_object_unref (self->cancellable);
  g_object_unref (self->bus);
  g_free (self);
}
