/* Looks each sender up once, and holds its calls until the answer is certain. */
#include "config.h"

#include "bus/callers.h"

#include "bus/flatpak.h"
#include "push-relay-error.h"

#include <gio/gunixfdlist.h>
#include <glib/gi18n-lib.h>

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

static void
deny (Caller *caller, const char *cause)
{
  if (caller->error != NULL)
    return;
  g_debug ("Cannot identify %s: %s", caller->sender, cause);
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

    call->done (caller->sandbox.app_id, caller->error, call->data);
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
  g_dbus_connection_call_with_unix_fd_list (
      self->bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus",
      "GetConnectionCredentials", g_variant_new ("(s)", sender), G_VARIANT_TYPE ("(a{sv})"),
      G_DBUS_CALL_FLAGS_NONE, -1, NULL, self->cancellable, on_credentials, caller);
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
    done (caller->sandbox.app_id, caller->error, data);
  else
    g_queue_push_tail (&caller->pending_calls, g_memdup2 (&call, sizeof call));
}

const char *
relay_callers_get_data_folder (RelayCallers *self, const char *sender)
{
  const Caller *caller = g_hash_table_lookup (self->callers, sender);

  return caller != NULL ? caller->sandbox.data_folder : NULL;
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
