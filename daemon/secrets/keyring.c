/* Compares what the keyring should have with what it has, and starts the batches that it takes. */
#include "config.h"

#include "secrets/keyring.h"

#include "core/ports/secret-store.h"
#include "push-relay-error.h"
#include "secrets/keyring-batch.h"
#include "util/backoff.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

typedef struct RelayServiceWatcher RelayServiceWatcher;
typedef void (*RelayServiceChanged) (gboolean unlocked, gpointer user_data);

#define PREFIX "keyring-item-"

static char *
build_path (const char *folder, const char *key)
{
  g_autofree char *stem = relay_secret_key_get_stem (key);

  return g_strconcat (folder, "/" PREFIX, stem, NULL);
}

static void
index_add (const char *folder, const char *key)
{
  g_autofree char *path = build_path (folder, key);
  int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  if (fd >= 0) {
    fsync (fd);
    close (fd);
  }
}

static void
index_remove (const char *folder, const char *key)
{
  g_autofree char *path = build_path (folder, key);

  unlink (path);
}

static GStrv
index_list (const char *folder)
{
  g_autoptr (GStrvBuilder) stems = g_strv_builder_new ();
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  const char *name = NULL;

  while (entries != NULL && (name = g_dir_read_name (entries)) != NULL) {
    if (g_str_has_prefix (name, PREFIX) && g_uuid_string_is_valid (name + strlen (PREFIX)))
      g_strv_builder_add (stems, name + strlen (PREFIX));
  }
  return g_strv_builder_end (stems);
}

#define SERVICE "org.freedesktop.secrets"
#define FIRST_POLL_MS 2000
#define MAX_POLL_MS 60000

struct RelayServiceWatcher {
  GDBusConnection *bus;      /* (owned) */
  GCancellable *cancellable; /* (owned) */
  RelayServiceChanged changed;
  gpointer user_data;
  gboolean running;
  gboolean can_start;
  guint watch;
  guint subscription; /* while an unlock is awaited, as is the timer */
  guint poll_timer;
  gint64 poll_ms;
};

/* Only the bus itself is waited for, once, so that the very first sign-in knows where to go. */
static gboolean
bus_lists_service (GDBusConnection *bus, const char *method)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", method, NULL,
      G_VARIANT_TYPE ("(as)"), G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
  g_autofree const char **names = NULL;

  if (reply == NULL)
    return FALSE;
  g_variant_get (reply, "(^a&s)", &names);
  return g_strv_contains (names, SERVICE);
}

static void
on_locked_read (GObject *bus, GAsyncResult *result, gpointer data)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, NULL);
  g_autoptr (GVariant) unlocked = g_variant_ref_sink (g_variant_new_parsed ("(<false>,)"));
  RelayServiceWatcher *self = data;

  if (reply != NULL && g_variant_equal (reply, unlocked) && self->subscription != 0)
    self->changed (TRUE, self->user_data);
}

static void
check_lock (RelayServiceWatcher *self, const char *name)
{
  if (self->running && self->subscription != 0)
    g_dbus_connection_call (self->bus, name, "/org/freedesktop/secrets/aliases/default",
                            "org.freedesktop.DBus.Properties", "Get",
                            g_variant_new ("(ss)", "org.freedesktop.Secret.Collection", "Locked"),
                            NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, self->cancellable,
                            on_locked_read, self);
}

static void
on_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer data)
{
  RelayServiceWatcher *self = data;

  self->running = TRUE;
  self->changed (FALSE, self->user_data);
  check_lock (self, SERVICE);
}

static void
on_vanished (GDBusConnection *bus, const char *name, gpointer data)
{
  ((RelayServiceWatcher *) data)->running = FALSE;
}

/* Services differ in which signal they send for an unlock, so any will do. */
static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *member, GVariant *arguments, gpointer data)
{
  if (g_str_has_prefix (path, "/org/freedesktop/secrets"))
    check_lock (data, SERVICE);
}

/* gnome-keyring sends none when PAM unlocks it, as the lock screen does. Only it is polled, by
 * its own name: KeePassXC can crash when it is asked in the middle of unlocking. */
static void
poll_lock (gpointer data)
{
  RelayServiceWatcher *self = data;

  if (self->poll_ms > 0)
    check_lock (self, "org.gnome.keyring");
  self->poll_ms = relay_backoff_double (self->poll_ms, FIRST_POLL_MS, MAX_POLL_MS);
  self->poll_timer = g_timeout_add_once (self->poll_ms, poll_lock, self);
}

static void
watcher_await_unlock (RelayServiceWatcher *self, gboolean await)
{
  if (await && self->subscription == 0) {
    self->subscription =
        g_dbus_connection_signal_subscribe (self->bus, SERVICE, NULL, NULL, NULL, NULL,
                                            G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);
    self->poll_ms = 0;
    poll_lock (self);
  } else if (!await && self->subscription != 0) {
    g_dbus_connection_signal_unsubscribe (self->bus, self->subscription);
    self->subscription = 0;
    g_clear_handle_id (&self->poll_timer, g_source_remove);
  }
}

static gboolean
watcher_is_running (RelayServiceWatcher *self)
{
  return self->running;
}

static gboolean
watcher_is_available (RelayServiceWatcher *self)
{
  return self->running || self->can_start;
}

static RelayServiceWatcher *
watcher_new (GDBusConnection *bus, RelayServiceChanged changed, gpointer user_data)
{
  RelayServiceWatcher *self = g_new0 (RelayServiceWatcher, 1);

  self->bus = g_object_ref (bus);
  self->cancellable = g_cancellable_new ();
  self->changed = changed;
  self->user_data = user_data;
  self->running = bus_lists_service (bus, "ListNames");
  self->can_start = bus_lists_service (bus, "ListActivatableNames");
  self->watch = g_bus_watch_name_on_connection (bus, SERVICE, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                                on_appeared, on_vanished, self, NULL);
  return self;
}

static void
watcher_free (RelayServiceWatcher *self)
{
  watcher_await_unlock (self, FALSE);
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_bus_unwatch_name (self->watch);
  g_object_unref (self->bus);
  g_free (self);
}

#define FIRST_RETRY_MS 2000
#define MAX_RETRY_MS 60000

typedef enum {
  ENTRY_UNREAD,
  ENTRY_WANTED, /* unread, and asked for */
  ENTRY_UNWRITTEN,
  ENTRY_IN_SYNC, /* without a secret if the keyring has none */
} EntryState;

typedef struct {
  EntryState state;
  char *label;         /* (owned) (nullable) */
  RelaySecret *secret; /* (owned) (nullable) */
} Entry;

struct RelayKeyring {
  const RelayKeyringListener *listener;
  gpointer user_data;
  RelayServiceWatcher *watcher; /* (owned) */
  char *state_path;             /* (owned) */
  char *scope;                  /* (owned) */
  GHashTable *entries;          /* (owned) key → Entry */
  GHashTable *erasures;         /* (owned) the set of stems whose items are to go */

  RelayKeyringBatch *batch; /* (nullable): reads and writes */
  /* (nullable): apart, since KeePassXC wants each erasure confirmed and no app should wait for it
   */
  RelayKeyringBatch *erasing;
  RelayKeyringOutcome obstacle; /* no batch starts until it is RELAY_KEYRING_DONE again */
  gboolean has_new_secret;      /* since the last batch started */
  gboolean tries_new_secret;    /* the current batch does */
  guint idle;
  guint retry_timer;
  gint64 retry_ms;
};

static void queue_reconcile (RelayKeyring *self);

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  relay_secret_free (entry->secret);
  g_free (entry->label);
  g_free (entry);
}

static void
add_entry (RelayKeyring *self, const char *key, Entry entry)
{
  g_hash_table_insert (self->entries, g_strdup (key), g_memdup2 (&entry, sizeof entry));
}

static gboolean
has_same_stem (gpointer key, gpointer entry, gpointer other_key)
{
  return relay_secret_keys_share_stem (key, other_key);
}

static gboolean
is_unwritten (gpointer key, gpointer entry, gpointer unused)
{
  return ((Entry *) entry)->state == ENTRY_UNWRITTEN;
}

static gboolean
needs_job (gpointer key, gpointer entry, gpointer unused)
{
  return is_unwritten (key, entry, NULL) || ((Entry *) entry)->state == ENTRY_WANTED;
}

static gboolean
has_work (RelayKeyring *self)
{
  return g_hash_table_size (self->erasures) > 0 ||
         g_hash_table_find (self->entries, needs_job, NULL) != NULL;
}

static gboolean
was_dismissed (RelayKeyring *self)
{
  return self->obstacle == RELAY_KEYRING_STAYS_LOCKED || self->obstacle == RELAY_KEYRING_DENIED;
}

static void
set_no_keyring_error (GError **error)
{
  g_set_error_literal (
      error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
      _ ("There is no keyring. Set one up, or put credential-store=file in config.ini."));
}

static gboolean
fall_back (gpointer key, gpointer value, gpointer data)
{
  RelayKeyring *self = data;
  const Entry *entry = value;

  if (entry->state != ENTRY_UNWRITTEN ||
      !self->listener->fall_back (key, entry->secret, self->user_data))
    return FALSE;
  g_hash_table_add (self->erasures, relay_secret_key_get_stem (key));
  return TRUE;
}

static void
on_retry (gpointer data)
{
  RelayKeyring *self = data;

  self->retry_timer = 0;
  relay_keyring_ask_again (self);
}

static void
note_outcome (RelayKeyring *self, RelayKeyringOutcome outcome, const GError *cause,
              gboolean of_new_secret)
{
  g_autoptr (GError) error = NULL;
  gboolean absent = FALSE;

  if (outcome == RELAY_KEYRING_NO_SERVICE && cause != NULL && watcher_is_running (self->watcher))
    outcome = RELAY_KEYRING_FAILED;
  absent = outcome == RELAY_KEYRING_NO_SERVICE || outcome == RELAY_KEYRING_NO_COLLECTION;
  if (absent)
    g_hash_table_foreach_remove (self->entries, fall_back, self);

  if (outcome == RELAY_KEYRING_DONE) {
    self->retry_ms = 0;
  } else if (outcome == RELAY_KEYRING_FAILED && self->retry_timer == 0) {
    if (self->retry_ms < MAX_RETRY_MS)
      g_message ("The keyring failed: %s", cause->message);
    self->retry_ms = relay_backoff_double (self->retry_ms, FIRST_RETRY_MS, MAX_RETRY_MS);
    self->retry_timer = g_timeout_add_once (self->retry_ms, on_retry, self);
  }
  if (outcome != RELAY_KEYRING_DONE)
    self->obstacle = outcome;

  if (of_new_secret && g_hash_table_find (self->entries, is_unwritten, NULL) != NULL) {
    if (absent)
      set_no_keyring_error (&error);
    else if (outcome == RELAY_KEYRING_FAILED)
      g_set_error (&error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                   _ ("The credential could not be stored: %s"), cause->message);
  }
  queue_reconcile (self);
  self->listener->changed (error, self->user_data);
}

static void
on_batch_ended (RelayKeyringOutcome outcome, const GError *error, gpointer data)
{
  RelayKeyring *self = data;

  self->batch = NULL;
  note_outcome (self, outcome, error, self->tries_new_secret || self->has_new_secret);
}

static void
on_erasing_ended (RelayKeyringOutcome outcome, const GError *error, gpointer data)
{
  RelayKeyring *self = data;

  self->erasing = NULL;
  note_outcome (self, outcome, error, FALSE);
}

static void
on_job_done (const RelayKeyringJob *job, gpointer data)
{
  RelayKeyring *self = data;
  Entry *entry = g_hash_table_lookup (self->entries, job->key);

  if (job->action == RELAY_KEYRING_ERASE) {
    if (g_hash_table_remove (self->erasures, job->key))
      index_remove (self->state_path, job->key);
  } else if (entry != NULL) {
    entry->state = ENTRY_IN_SYNC;
    if (job->action == RELAY_KEYRING_READ)
      entry->secret = g_strdup (job->secret);
    self->listener->changed (NULL, self->user_data);
  }
}

static void
on_awaits_person (gpointer data)
{
  RelayKeyring *self = data;

  self->listener->changed (NULL, self->user_data);
}

static void
add_entry_job (gpointer key, gpointer value, gpointer jobs)
{
  const Entry *entry = value;
  RelayKeyringJob job = {entry->state == ENTRY_WANTED ? RELAY_KEYRING_READ : RELAY_KEYRING_WRITE};

  if (!needs_job (key, value, NULL))
    return;
  job.key = g_strdup (key);
  job.label = g_strdup (entry->label);
  job.secret = g_strdup (entry->secret);
  g_array_append_val (jobs, job);
}

static void
add_erasure_job (gpointer stem, gpointer unused, gpointer jobs)
{
  RelayKeyringJob job = {RELAY_KEYRING_ERASE, g_strdup (stem)};

  g_array_append_val (jobs, job);
}

static void
reconcile (gpointer data)
{
  static const RelayKeyringBatchEvents events = {on_job_done, on_awaits_person};
  RelayKeyring *self = data;
  g_autoptr (GArray) jobs = relay_keyring_jobs_new ();

  self->idle = 0;
  watcher_await_unlock (self->watcher,
                        has_work (self) && (self->obstacle == RELAY_KEYRING_STAYS_LOCKED ||
                                            self->obstacle == RELAY_KEYRING_NO_COLLECTION));
  if (self->obstacle != RELAY_KEYRING_DONE || self->batch != NULL || !has_work (self))
    return;

  self->tries_new_secret = self->has_new_secret;
  self->has_new_secret = FALSE;
  if (!watcher_is_available (self->watcher)) {
    note_outcome (self, RELAY_KEYRING_NO_SERVICE, NULL, self->tries_new_secret);
    return;
  }

  g_hash_table_foreach (self->entries, add_entry_job, jobs);
  if (jobs->len > 0) {
    self->batch = relay_keyring_batch_start (self->scope, jobs, &events, on_batch_ended, self);
  } else if (self->erasing == NULL) {
    g_hash_table_foreach (self->erasures, add_erasure_job, jobs);
    self->erasing = relay_keyring_batch_start (self->scope, jobs, &events, on_erasing_ended, self);
  }
}

static void
queue_reconcile (RelayKeyring *self)
{
  if (self->idle == 0)
    self->idle = g_timeout_add_once (0, reconcile, self);
}

void
relay_keyring_ask_again (RelayKeyring *self)
{
  self->obstacle = RELAY_KEYRING_DONE;
  g_clear_handle_id (&self->retry_timer, g_source_remove);
  queue_reconcile (self);
}

static void
on_service_changed (gboolean unlocked, gpointer data)
{
  RelayKeyring *self = data;

  /* After a failure the timer decides, or a service that crashes would be started in a loop. */
  if (unlocked || self->obstacle == RELAY_KEYRING_NO_SERVICE)
    relay_keyring_ask_again (self);
}

void
relay_keyring_open (RelayKeyring *self, const char *const *keys)
{
  g_auto (GStrv) stems = index_list (self->state_path);

  for (; *keys != NULL; keys++) {
    add_entry (self, *keys, (Entry){ENTRY_UNREAD});
    index_add (self->state_path, *keys);
  }
  for (char **stem = stems; *stem != NULL; stem++) {
    if (g_hash_table_find (self->entries, has_same_stem, *stem) == NULL)
      g_hash_table_add (self->erasures, g_strdup (*stem));
  }
  queue_reconcile (self);
}

RelaySecretState
relay_keyring_get (RelayKeyring *self, const char *key, const char **secret)
{
  Entry *entry = g_hash_table_lookup (self->entries, key);

  if (entry == NULL || entry->state >= ENTRY_UNWRITTEN) {
    *secret = entry != NULL ? entry->secret : NULL;
    return *secret != NULL ? RELAY_SECRET_FOUND : RELAY_SECRET_MISSING;
  }
  if (entry->state == ENTRY_UNREAD) {
    entry->state = ENTRY_WANTED;
    queue_reconcile (self);
  }
  if (was_dismissed (self) || relay_keyring_batch_awaits_person (self->batch))
    return RELAY_SECRET_LOCKED;
  return self->obstacle == RELAY_KEYRING_DONE ? RELAY_SECRET_LOADING : RELAY_SECRET_NO_KEYRING;
}

gboolean
relay_keyring_put (RelayKeyring *self, const char *key, const char *app, const char *secret,
                   GError **error)
{
  g_autofree char *stem = relay_secret_key_get_stem (key);

  if (!watcher_is_available (self->watcher)) {
    set_no_keyring_error (error);
    return FALSE;
  }
  index_add (self->state_path, key);
  g_hash_table_remove (self->erasures, stem);
  add_entry (self, key,
             (Entry){ENTRY_UNWRITTEN, g_strdup_printf ("Push Relay: %s", app), g_strdup (secret)});
  self->has_new_secret = TRUE;
  relay_keyring_ask_again (self);
  return TRUE;
}

void
relay_keyring_remove (RelayKeyring *self, const char *key)
{
  if (!g_hash_table_remove (self->entries, key))
    return;
  if (g_hash_table_find (self->entries, has_same_stem, (gpointer) key) == NULL)
    g_hash_table_add (self->erasures, relay_secret_key_get_stem (key));
  queue_reconcile (self);
}

gboolean
relay_keyring_is_unwritten (RelayKeyring *self, const char *key)
{
  const Entry *entry = g_hash_table_find (self->entries, has_same_stem, (gpointer) key);

  return entry != NULL && entry->state == ENTRY_UNWRITTEN;
}

gboolean
relay_keyring_is_writing (RelayKeyring *self)
{
  if (self->obstacle != RELAY_KEYRING_DONE || relay_keyring_batch_awaits_person (self->batch))
    return FALSE;
  return g_hash_table_find (self->entries, is_unwritten, NULL) != NULL ||
         (g_hash_table_size (self->erasures) > 0 &&
          !relay_keyring_batch_awaits_person (self->erasing));
}

/* An erasure does not wait for a keyring that may never come: the next start makes up for it. */
gboolean
relay_keyring_is_busy (RelayKeyring *self)
{
  if (self->obstacle == RELAY_KEYRING_DONE)
    return self->idle != 0 || self->batch != NULL || self->erasing != NULL;
  return was_dismissed (self) ? has_work (self)
                              : g_hash_table_find (self->entries, is_unwritten, NULL) != NULL;
}

RelayKeyring *
relay_keyring_new (GDBusConnection *bus, const char *state_path,
                   const RelayKeyringListener *listener, gpointer user_data)
{
  RelayKeyring *self = g_new0 (RelayKeyring, 1);

  self->listener = listener;
  self->user_data = user_data;
  self->watcher = watcher_new (bus, on_service_changed, self);
  self->state_path = g_strdup (state_path);
  /* An attribute must be UTF-8, which a path need not be. */
  self->scope = g_uri_escape_string (state_path, "/", FALSE);
  self->entries = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, entry_free);
  self->erasures = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
relay_keyring_free (RelayKeyring *self)
{
  g_clear_pointer (&self->batch, relay_keyring_batch_cancel);
  g_clear_pointer (&self->erasing, relay_keyring_batch_cancel);
  g_clear_handle_id (&self->idle, g_source_remove);
  g_clear_handle_id (&self->retry_timer, g_source_remove);
  watcher_free (self->watcher);
  g_hash_table_unref (self->erasures);
  g_hash_table_unref (self->entries);
  g_free (self->scope);
  g_free (self->state_path);
  g_free (self);
}
