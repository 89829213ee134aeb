/* Keeps the keyring in step with a copy in memory.
 *
 * The Secret Service may be absent, locked, hung or waiting for the person, so no call waits for
 * it. A call changes an entry of the copy, and reconcile() starts a batch for those that need
 * reading or writing, or else one for the erasures. A batch may prompt. If it ends badly, its
 * outcome is the obstacle, and no batch starts until that is lifted: a dismissed prompt by the
 * person or an unlock, a failure by a timer, and an absence by the keyring's coming.
 *
 * Moving a secret from its file, and mending an item that was deleted, must never prompt. Such an
 * entry joins a batch only just after the keyring was seen unlocked, and is tried once.
 *
 * Successive secrets of an account share one item, named by the stem of their keys. An empty file
 * in the state folder lists each item, so that a start knows what is left to erase without a
 * search, which could prompt. */
#include "config.h"

#include "secrets/keyring.h"

#include "push-relay-error.h"
#include "secrets/keyring-batch.h"
#include "util/backoff.h"
#include "util/bus.h"
#include "util/log.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#define SERVICE "org.freedesktop.secrets"

/* For both retrying and polling. */
#define FIRST_DELAY_MS 2000
#define MAX_DELAY_MS 60000

typedef enum {
  ENTRY_UNREAD,
  ENTRY_WANTED,    /* unread, and asked for */
  ENTRY_MISSING,   /* this service has no such item */
  ENTRY_UNWRITTEN, /* this and the rest have their secret */
  ENTRY_OFFERED,   /* to be written without a prompt */
  ENTRY_UNCHECKED, /* likewise, if its item is gone */
  ENTRY_IN_SYNC,
} EntryState;

typedef struct {
  EntryState state;
  gboolean patient;    /* it never falls back to a file */
  gboolean tried;      /* without a prompt */
  char *app;           /* (owned) */
  RelaySecret *secret; /* (owned) (nullable) */
} Entry;

struct RelayKeyring {
  const RelayKeyringListener *listener;
  gpointer user_data;
  const char *folder;
  GHashTable *entries;  /* (owned) key → Entry */
  GHashTable *erasures; /* (owned) the set of stems whose items are to go */

  RelayKeyringBatch *batch; /* (nullable): reads and writes */
  /* (nullable): apart, since KeePassXC wants each erasure confirmed and no app should wait */
  RelayKeyringBatch *erasing;
  RelayKeyringOutcome obstacle; /* RELAY_KEYRING_DONE for none */
  gboolean has_new_secret;      /* since the last batch started */
  gboolean tries_new_secret;    /* the current batch does */
  gboolean has_listed;          /* this run has looked for items that no file lists */
  guint idle;
  guint retry_timer;
  gint64 retry_ms;

  /* What is known of the service without a batch. */
  GDBusConnection *bus;      /* (owned) */
  GCancellable *cancellable; /* (owned) */
  gboolean running;
  gboolean can_start;
  gboolean has_collection;
  gboolean seen_unlocked; /* since the last reconcile */
  guint name_watch;
  guint subscription; /* while an unlock is awaited, as is the timer */
  guint poll_timer;
  gint64 poll_ms;
};

static void reconcile (gpointer data);

static void
queue_reconcile (RelayKeyring *self)
{
  if (self->idle == 0)
    self->idle = g_timeout_add_once (0, reconcile, self);
}

static void
lift_obstacle (gpointer data)
{
  RelayKeyring *self = data;

  self->obstacle = RELAY_KEYRING_DONE;
  g_clear_handle_id (&self->retry_timer, g_source_remove);
  queue_reconcile (self);
}

/* A failure costs at worst an item that is erased late. */
static void
create_list_file (RelayKeyring *self, const char *prefix, const char *key)
{
  g_autofree char *path = relay_keyring_build_list_path (self->folder, prefix, key);
  int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  if (fd >= 0) {
    fsync (fd);
    close (fd);
  }
}

static void
remove_list_file (RelayKeyring *self, const char *key)
{
  g_autofree char *path = relay_keyring_build_list_path (self->folder, RELAY_ITEM_PREFIX, key);

  unlink (path);
}

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  relay_secret_free (entry->secret);
  g_free (entry->app);
  g_free (entry);
}

static void
add_entry (RelayKeyring *self, const char *key, Entry entry)
{
  g_hash_table_insert (self->entries, g_strdup (key), g_memdup2 (&entry, sizeof entry));
}

static Entry *
find (RelayKeyring *self, GHRFunc predicate, const char *argument)
{
  return g_hash_table_find (self->entries, predicate, (gpointer) argument);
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
is_impatient (gpointer key, gpointer entry, gpointer unused)
{
  return is_unwritten (key, entry, NULL) && !((Entry *) entry)->patient;
}

static gboolean
is_patient_and_of (gpointer key, gpointer entry, gpointer app)
{
  return ((Entry *) entry)->patient && g_str_equal (((Entry *) entry)->app, app);
}

static gboolean
needs_job (gpointer key, gpointer entry, gpointer unused)
{
  return is_unwritten (key, entry, NULL) || ((Entry *) entry)->state == ENTRY_WANTED;
}

static gboolean
needs_quiet_job (gpointer key, gpointer value, gpointer unused)
{
  const Entry *entry = value;

  return (entry->state == ENTRY_OFFERED || entry->state == ENTRY_UNCHECKED) && !entry->tried;
}

static gboolean
has_work (RelayKeyring *self)
{
  return g_hash_table_size (self->erasures) > 0 || find (self, needs_job, NULL) != NULL;
}

static gboolean
was_dismissed (RelayKeyring *self)
{
  return self->obstacle == RELAY_KEYRING_STAYS_LOCKED || self->obstacle == RELAY_KEYRING_DENIED;
}

/* Watching the service, which never prompts. */

static gboolean
awaits_unlock (RelayKeyring *self)
{
  gboolean is_blocked =
      self->obstacle == RELAY_KEYRING_STAYS_LOCKED || self->obstacle == RELAY_KEYRING_NO_COLLECTION;

  return self->running &&
         ((is_blocked && has_work (self)) || find (self, needs_quiet_job, NULL) != NULL);
}

static void
on_locked_read (GObject *bus, GAsyncResult *result, gpointer data)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, NULL);
  g_autoptr (GVariant) unlocked = g_variant_ref_sink (g_variant_new_parsed ("(<false>,)"));
  RelayKeyring *self = data;

  if (reply == NULL)
    return;
  self->has_collection = TRUE;
  self->seen_unlocked = g_variant_equal (reply, unlocked);
  if (self->obstacle == RELAY_KEYRING_NO_COLLECTION ||
      (self->obstacle == RELAY_KEYRING_STAYS_LOCKED && self->seen_unlocked))
    lift_obstacle (self);
  queue_reconcile (self);
}

static void
check_lock (RelayKeyring *self, const char *name)
{
  if (awaits_unlock (self))
    g_dbus_connection_call (self->bus, name, "/org/freedesktop/secrets/aliases/default",
                            "org.freedesktop.DBus.Properties", "Get",
                            g_variant_new ("(ss)", "org.freedesktop.Secret.Collection", "Locked"),
                            NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, self->cancellable,
                            on_locked_read, self);
}

/* Services differ in which signal they send for an unlock, so any will do. */
static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *member, GVariant *arguments, gpointer data)
{
  if (g_str_has_prefix (path, "/org/freedesktop/secrets"))
    check_lock (data, SERVICE);
}

/* oo7-daemon sends no signal when it has loaded its keyrings, and gnome-keyring none when the lock
 * screen unlocks it. Once there is a collection, only the latter is polled, by its own name:
 * KeePassXC can crash when it is asked in the middle of unlocking. */
static void
poll_lock (gpointer data)
{
  RelayKeyring *self = data;

  if (self->poll_timer != 0)
    check_lock (self, self->has_collection ? "org.gnome.keyring" : SERVICE);
  self->poll_ms = relay_backoff_double (self->poll_ms, FIRST_DELAY_MS, MAX_DELAY_MS);
  self->poll_timer = g_timeout_add_once (self->poll_ms, poll_lock, self);
}

/* It is off unless needed, because it wakes an idle daemon. */
static void
watch_lock (RelayKeyring *self, gboolean watch)
{
  if (watch && self->subscription == 0) {
    self->subscription =
        g_dbus_connection_signal_subscribe (self->bus, SERVICE, NULL, NULL, NULL, NULL,
                                            G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);
    poll_lock (self);
  } else if (!watch && self->subscription != 0) {
    g_dbus_connection_signal_unsubscribe (self->bus, self->subscription);
    self->subscription = 0;
    g_clear_handle_id (&self->poll_timer, g_source_remove);
  }
}

/* What one service lacked or refused, the next may have or take. */
static void
give_another_chance (gpointer key, gpointer value, gpointer unused)
{
  Entry *entry = value;

  entry->tried = FALSE;
  if (entry->state == ENTRY_MISSING)
    entry->state = ENTRY_WANTED;
}

static void
on_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer data)
{
  RelayKeyring *self = data;

  self->running = TRUE;
  self->has_collection = FALSE;
  self->poll_ms = 0;
  g_hash_table_foreach (self->entries, give_another_chance, NULL);
  /* After a failure the timer decides, or a service that crashes would be started in a loop. */
  if (self->obstacle == RELAY_KEYRING_NO_SERVICE)
    lift_obstacle (self);
  check_lock (self, SERVICE);
  queue_reconcile (self);
}

static void
on_vanished (GDBusConnection *bus, const char *name, gpointer data)
{
  RelayKeyring *self = data;

  self->running = FALSE;
  watch_lock (self, FALSE);
}

/* Only the bus itself is waited for, once, so that the very first sign-in knows where to go. */
static gboolean
bus_lists_service (GDBusConnection *bus, const char *method)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_sync (bus, RELAY_DBUS, method, NULL, G_VARIANT_TYPE ("(as)"),
                                   G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
  g_autofree const char **names = NULL;

  if (reply == NULL)
    return FALSE;
  g_variant_get (reply, "(^a&s)", &names);
  return g_strv_contains (names, SERVICE);
}

/* Batches. */

static void
set_no_keyring_error (GError **error)
{
  g_set_error_literal (
      error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
      _ ("There is no keyring. Set one up, or put credential-store=file in config.ini."));
}

static void
fall_back (gpointer key, gpointer value, gpointer data)
{
  RelayKeyring *self = data;
  Entry *entry = value;

  if (is_impatient (key, entry, NULL) &&
      self->listener->fall_back (key, entry->secret, self->user_data)) {
    entry->state = ENTRY_OFFERED;
    remove_list_file (self, key);
  }
}

static void
note_outcome (RelayKeyring *self, RelayKeyringOutcome outcome, const GError *cause,
              gboolean of_new_secret)
{
  g_autoptr (GError) error = NULL;

  if (outcome == RELAY_KEYRING_NO_SERVICE && cause != NULL && self->running)
    outcome = RELAY_KEYRING_FAILED;
  if (outcome != RELAY_KEYRING_DONE)
    self->obstacle = outcome;

  if (outcome == RELAY_KEYRING_NO_SERVICE || outcome == RELAY_KEYRING_NO_COLLECTION) {
    self->has_collection = FALSE;
    g_hash_table_foreach (self->entries, fall_back, self);
    if (of_new_secret && find (self, is_impatient, NULL) != NULL)
      set_no_keyring_error (&error);
  } else if (outcome == RELAY_KEYRING_FAILED) {
    if (self->retry_ms < MAX_DELAY_MS)
      relay_message ("keyring-failed", NULL, "The keyring failed: %s", cause->message);
    self->retry_ms = relay_backoff_double (self->retry_ms, FIRST_DELAY_MS, MAX_DELAY_MS);
    g_clear_handle_id (&self->retry_timer, g_source_remove);
    self->retry_timer = g_timeout_add_once (self->retry_ms, lift_obstacle, self);
    if (of_new_secret && find (self, is_unwritten, NULL) != NULL)
      g_set_error (&error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                   _ ("The credential could not be stored: %s"), cause->message);
  } else {
    self->has_collection = TRUE;
    self->retry_ms = self->poll_ms = 0;
    if (outcome == RELAY_KEYRING_DONE)
      check_lock (self, SERVICE);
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
      remove_list_file (self, job->key);
  } else if (entry != NULL) {
    entry->state = job->secret != NULL ? ENTRY_IN_SYNC : ENTRY_MISSING;
    entry->patient = TRUE;
    if (job->action == RELAY_KEYRING_READ)
      entry->secret = g_strdup (job->secret);
    else
      self->listener->written (job->key, self->user_data);
    self->listener->changed (NULL, self->user_data);
  }
}

/* One that we do not know was left by a state folder that lay here before. */
static void
on_item_listed (const char *stem, gpointer data)
{
  RelayKeyring *self = data;

  if (g_uuid_string_is_valid (stem) && find (self, has_same_stem, stem) == NULL &&
      !g_hash_table_contains (self->erasures, stem))
    create_list_file (self, RELAY_UNCLAIMED_PREFIX RELAY_ITEM_PREFIX, stem);
}

static void
on_awaits_person (gpointer data)
{
  RelayKeyring *self = data;

  self->listener->changed (NULL, self->user_data);
}

static void
add_entry_jobs (RelayKeyring *self, GArray *jobs, gboolean is_unlocked)
{
  GHashTableIter iter;
  gpointer key;
  Entry *entry;

  g_hash_table_iter_init (&iter, self->entries);
  while (g_hash_table_iter_next (&iter, &key, (gpointer *) &entry)) {
    RelayKeyringJob job = {RELAY_KEYRING_WRITE};

    if (is_unlocked && needs_quiet_job (key, entry, NULL)) {
      entry->tried = TRUE;
      if (entry->state == ENTRY_OFFERED && !self->listener->may_move (self->user_data))
        continue;
      create_list_file (self, RELAY_ITEM_PREFIX, key);
    } else if (!needs_job (key, entry, NULL)) {
      continue;
    }
    if (entry->state == ENTRY_WANTED || entry->state == ENTRY_UNCHECKED)
      job.action = entry->state == ENTRY_WANTED ? RELAY_KEYRING_READ : RELAY_KEYRING_MEND;
    job.key = g_strdup (key);
    job.label = g_strdup_printf ("Push Relay: %s", entry->app);
    job.secret = g_strdup (entry->secret);
    g_array_append_val (jobs, job);
  }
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
  static const RelayKeyringBatchEvents events = {on_job_done, on_item_listed, on_awaits_person};
  RelayKeyring *self = data;
  g_autoptr (GArray) jobs = relay_keyring_jobs_new ();
  gboolean is_unlocked = self->seen_unlocked;

  self->idle = 0;
  self->seen_unlocked = FALSE;
  watch_lock (self, awaits_unlock (self));
  if (self->obstacle != RELAY_KEYRING_DONE || self->batch != NULL ||
      !(has_work (self) || is_unlocked))
    return;

  self->tries_new_secret = self->has_new_secret;
  self->has_new_secret = FALSE;
  if (!relay_keyring_check_available (self, NULL)) {
    note_outcome (self, RELAY_KEYRING_NO_SERVICE, NULL, self->tries_new_secret);
    return;
  }

  add_entry_jobs (self, jobs, is_unlocked);
  if (jobs->len > 0) {
    if (!self->has_listed)
      g_array_append_vals (jobs, &(RelayKeyringJob){RELAY_KEYRING_LIST}, 1);
    self->has_listed = TRUE;
    self->batch = relay_keyring_batch_start (self->folder, jobs, &events, on_batch_ended, self);
  } else if (self->erasing == NULL && has_work (self)) {
    g_hash_table_foreach (self->erasures, add_erasure_job, jobs);
    self->erasing = relay_keyring_batch_start (self->folder, jobs, &events, on_erasing_ended, self);
  }
}

/* Calls. */

void
relay_keyring_ask_again (RelayKeyring *self)
{
  self->poll_ms = 0;
  lift_obstacle (self);
}

void
relay_keyring_add (RelayKeyring *self, const char *key, const char *app)
{
  add_entry (self, key, (Entry){ENTRY_UNREAD, .patient = TRUE, .app = g_strdup (app)});
  create_list_file (self, RELAY_ITEM_PREFIX, key);
}

void
relay_keyring_offer (RelayKeyring *self, const char *key, const char *app, const char *secret)
{
  add_entry (self, key, (Entry){ENTRY_OFFERED, .app = g_strdup (app), g_strdup (secret)});
  check_lock (self, SERVICE);
  queue_reconcile (self);
}

void
relay_keyring_put (RelayKeyring *self, const char *key, const char *app, const char *secret,
                   gboolean patient)
{
  g_autofree char *stem = relay_secret_key_get_stem (key);

  create_list_file (self, RELAY_ITEM_PREFIX, key);
  g_hash_table_remove (self->erasures, stem);
  add_entry (self, key,
             (Entry){ENTRY_UNWRITTEN, patient, FALSE, g_strdup (app), g_strdup (secret)});
  self->has_new_secret = TRUE;
  relay_keyring_ask_again (self);
}

void
relay_keyring_mend (RelayKeyring *self, const char *key, const char *secret)
{
  Entry *entry = g_hash_table_lookup (self->entries, key);

  if (entry == NULL)
    return;
  if (entry->state == ENTRY_MISSING) {
    entry->state = ENTRY_OFFERED;
    entry->secret = g_strdup (secret);
  } else if (entry->state == ENTRY_IN_SYNC) {
    entry->state = ENTRY_UNCHECKED;
  }
  entry->tried = FALSE;
  check_lock (self, SERVICE);
  queue_reconcile (self);
}

void
relay_keyring_erase (RelayKeyring *self, const char *stem)
{
  if (find (self, has_same_stem, stem) == NULL)
    g_hash_table_add (self->erasures, g_strdup (stem));
  queue_reconcile (self);
}

void
relay_keyring_remove (RelayKeyring *self, const char *key)
{
  const Entry *entry = g_hash_table_lookup (self->entries, key);
  g_autofree char *stem = relay_secret_key_get_stem (key);
  g_autofree char *path = relay_keyring_build_list_path (self->folder, RELAY_ITEM_PREFIX, key);
  gboolean may_have_item =
      entry != NULL && (entry->state != ENTRY_OFFERED || g_file_test (path, G_FILE_TEST_EXISTS));

  g_hash_table_remove (self->entries, key);
  if (may_have_item)
    relay_keyring_erase (self, stem);
  queue_reconcile (self);
}

RelaySecretState
relay_keyring_get (RelayKeyring *self, const char *key, const char **secret)
{
  Entry *entry = g_hash_table_lookup (self->entries, key);

  if (entry == NULL || entry->state >= ENTRY_MISSING) {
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

const char *
relay_keyring_locate (RelayKeyring *self, const char *key)
{
  const Entry *entry = g_hash_table_lookup (self->entries, key);

  if (entry == NULL || entry->state == ENTRY_MISSING)
    return "none";
  return entry->state == ENTRY_UNWRITTEN || entry->state == ENTRY_OFFERED ? "memory" : "keyring";
}

gboolean
relay_keyring_check_available (RelayKeyring *self, GError **error)
{
  if (!self->running && !self->can_start)
    set_no_keyring_error (error);
  return self->running || self->can_start;
}

gboolean
relay_keyring_has_had (RelayKeyring *self, const char *app)
{
  return find (self, is_patient_and_of, app) != NULL;
}

gboolean
relay_keyring_is_unwritten (RelayKeyring *self, const char *key)
{
  const Entry *entry = find (self, has_same_stem, key);

  return entry != NULL && entry->state == ENTRY_UNWRITTEN;
}

gboolean
relay_keyring_is_writing (RelayKeyring *self)
{
  if (self->obstacle != RELAY_KEYRING_DONE || relay_keyring_batch_awaits_person (self->batch))
    return FALSE;
  return find (self, is_unwritten, NULL) != NULL ||
         (g_hash_table_size (self->erasures) > 0 &&
          !relay_keyring_batch_awaits_person (self->erasing));
}

/* An erasure does not wait for a keyring that may never come: the next start makes up for it. */
gboolean
relay_keyring_is_busy (RelayKeyring *self)
{
  if (self->obstacle == RELAY_KEYRING_DONE)
    return self->idle != 0 || self->batch != NULL || self->erasing != NULL;
  return was_dismissed (self) ? has_work (self) : find (self, is_unwritten, NULL) != NULL;
}

RelayKeyring *
relay_keyring_new (GDBusConnection *bus, const char *folder, const RelayKeyringListener *listener,
                   gpointer user_data)
{
  RelayKeyring *self = g_new0 (RelayKeyring, 1);

  self->listener = listener;
  self->user_data = user_data;
  self->folder = folder;
  self->entries = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, entry_free);
  self->erasures = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->bus = g_object_ref (bus);
  self->cancellable = g_cancellable_new ();
  self->running = bus_lists_service (bus, "ListNames");
  self->can_start = bus_lists_service (bus, "ListActivatableNames");
  self->name_watch = g_bus_watch_name_on_connection (bus, SERVICE, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                                     on_appeared, on_vanished, self, NULL);
  return self;
}

void
relay_keyring_free (RelayKeyring *self)
{
  g_clear_pointer (&self->batch, relay_keyring_batch_cancel);
  g_clear_pointer (&self->erasing, relay_keyring_batch_cancel);
  g_clear_handle_id (&self->idle, g_source_remove);
  g_clear_handle_id (&self->retry_timer, g_source_remove);
  watch_lock (self, FALSE);
  g_bus_unwatch_name (self->name_watch);
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_object_unref (self->bus);
  g_hash_table_unref (self->erasures);
  g_hash_table_unref (self->entries);
  g_free (self);
}
