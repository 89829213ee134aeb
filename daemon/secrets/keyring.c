/* Decides when to visit the Secret Service, and keeps what the visits find. */
#include "config.h"

#include "secrets/keyring.h"

#include "push-relay-error.h"
#include "secrets/keyring-sync.h"
#include "secrets/service-watcher.h"

#include <glib/gi18n-lib.h>

#define FIRST_RETRY_SECONDS 2
#define LAST_RETRY_SECONDS 60

struct RelayKeyring {
  const RelayKeyringListener *listener;
  gpointer user_data;
  RelayKeyringPresence *presence; /* (owned) */
  GCancellable *cancellable;      /* (owned) */
  char *scope;                    /* (owned) */
  GHashTable *items;              /* (owned) key → RelayKeyringItem */

  RelaySecretState unread; /* the answer for an item without a secret */
  gboolean unfinished;     /* the keyring may differ from `items` */
  gboolean owes_erasure;
  gboolean visiting;
  gboolean has_news; /* the service changed after the current visit began */

  guint64 last_change;
  guint64 last_put;
  guint64 last_carried; /* by the current visit */
  guint64 last_attempted;

  guint timer;
  guint retry_seconds;
};

static void visit_after (RelayKeyring *self, guint seconds);

static gboolean
is_unwritten (gpointer key, gpointer item, gpointer unused)
{
  return ((RelayKeyringItem *) item)->unwritten;
}

static gboolean
has_unwritten (RelayKeyring *self)
{
  return g_hash_table_find (self->items, is_unwritten, NULL) != NULL;
}

static gboolean
rehome (gpointer key, gpointer value, gpointer data)
{
  RelayKeyring *self = data;
  RelayKeyringItem *item = value;

  return item->unwritten &&
         self->listener->rehome (key, secret_value_get (item->secret, NULL), self->user_data);
}

static void
set_no_keyring_error (GError **error)
{
  g_set_error_literal (
      error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
      _ ("There is no keyring. Set one up, or put credential-store=file in config.ini."));
}

/* Ends an attempt. `failure` is why a service that is there did not do its part. */
static void
settle (RelayKeyring *self, RelaySecretState unread, const GError *failure)
{
  gboolean tried_new_secret =
      self->last_put > self->last_attempted && self->last_carried > self->last_attempted;
  g_autoptr (GError) error = NULL;

  self->unread = unread;
  self->last_attempted = self->last_carried;
  if (unread == RELAY_SECRET_NO_KEYRING && failure == NULL)
    g_hash_table_foreach_remove (self->items, rehome, self);

  if (tried_new_secret && has_unwritten (self)) {
    if (failure != NULL)
      g_set_error (&error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                   _ ("The credential could not be stored: %s"), failure->message);
    else if (unread == RELAY_SECRET_NO_KEYRING)
      set_no_keyring_error (&error);
  }
  relay_keyring_presence_listen (self->presence, self->unfinished);
  self->listener->settled (error, self->user_data);
}

static void
adopt_item (gpointer key, gpointer value, gpointer data)
{
  RelayKeyring *self = data;
  const RelayKeyringItem *visited = value;
  RelayKeyringItem *item = g_hash_table_lookup (self->items, key);

  if (item == NULL)
    return;
  item->unwritten = visited->unwritten;
  if (item->secret == NULL && visited->secret != NULL)
    item->secret = secret_value_ref (visited->secret);
}

static gboolean
is_unsettled (gpointer key, gpointer value, gpointer unused)
{
  const RelayKeyringItem *item = value;

  return item->unwritten || item->secret == NULL;
}

/* Nothing announces the end of a failure, and gnome-keyring sends no signal when PAM unlocks it, as
 * the lock screen does. So these two are looked at again; an absence ends with a signal. */
static void
plan_next_visit (RelayKeyring *self, gboolean failed, gboolean locked)
{
  gboolean awaits_unlock =
      locked && (self->owes_erasure || g_hash_table_find (self->items, is_unsettled, NULL) != NULL);

  if (failed || awaits_unlock)
    self->retry_seconds = CLAMP (self->retry_seconds * 2, FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS);
  else
    self->retry_seconds = 0;

  /* A failing visit may itself have caused the news. */
  if (self->last_change > self->last_carried || (self->unfinished && self->has_news && !failed))
    visit_after (self, 0);
  else if (self->retry_seconds > 0)
    visit_after (self, self->retry_seconds);
}

static void
on_visited (GObject *source, GAsyncResult *result, gpointer data)
{
  const RelayKeyringVisit *visit = relay_keyring_visit_finish (result);
  RelayKeyring *self = data;
  const GError *failure = NULL;
  RelaySecretState unread = RELAY_SECRET_MISSING;

  if (visit == NULL)
    return;
  self->visiting = FALSE;
  g_hash_table_foreach (visit->items, adopt_item, self);

  if (visit->locked)
    unread = RELAY_SECRET_LOCKED;
  else if (visit->error != NULL || !visit->has_keyring)
    unread = RELAY_SECRET_NO_KEYRING;
  if (visit->error != NULL && relay_keyring_presence_is_running (self->presence)) {
    failure = visit->error;
    if (self->retry_seconds < LAST_RETRY_SECONDS)
      g_message ("The keyring failed: %s", failure->message);
  }

  self->unfinished = self->last_change > self->last_carried || unread != RELAY_SECRET_MISSING;
  self->owes_erasure = self->owes_erasure && self->unfinished;
  plan_next_visit (self, failure != NULL, visit->locked);
  settle (self, unread, failure);
}

static void
on_visit_due (gpointer data)
{
  RelayKeyring *self = data;
  gboolean worth_starting = self->owes_erasure || g_hash_table_size (self->items) > 0;

  self->timer = 0;
  self->has_news = FALSE;
  self->last_carried = self->last_change;
  if (!relay_keyring_presence_is_running (self->presence) &&
      !(worth_starting && relay_keyring_presence_can_start (self->presence))) {
    settle (self, RELAY_SECRET_NO_KEYRING, NULL);
    return;
  }

  /* Listen first, or an unlock in the middle of the visit would be missed. */
  relay_keyring_presence_listen (self->presence, TRUE);
  self->visiting = TRUE;
  relay_keyring_visit_async (self->scope, self->items, self->cancellable, on_visited, self);
}

static void
visit_after (RelayKeyring *self, guint seconds)
{
  self->unfinished = TRUE;
  if (self->visiting)
    return;
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add_once (seconds * 1000, on_visit_due, self);
}

static void
on_service_changed (gpointer data)
{
  RelayKeyring *self = data;

  /* A visit to a service that has just left would start it again, and again if it keeps crashing.
   */
  self->has_news = relay_keyring_presence_is_running (self->presence);
  if (!self->unfinished || self->visiting)
    return;
  if (self->has_news)
    visit_after (self, 0);
  else if (self->timer == 0)
    settle (self, RELAY_SECRET_NO_KEYRING, NULL);
}

void
relay_keyring_load (RelayKeyring *self, const char *const *keys)
{
  for (; *keys != NULL; keys++)
    relay_keyring_items_add (self->items, *keys, NULL, NULL);
  visit_after (self, 0);
}

RelaySecretState
relay_keyring_get (RelayKeyring *self, const char *key, const char **secret)
{
  const RelayKeyringItem *item = g_hash_table_lookup (self->items, key);

  if (item == NULL)
    return RELAY_SECRET_MISSING;
  if (item->secret == NULL)
    return self->unread;
  *secret = secret_value_get_text (item->secret);
  return *secret != NULL ? RELAY_SECRET_FOUND : RELAY_SECRET_MISSING;
}

gboolean
relay_keyring_put (RelayKeyring *self, const char *key, const char *app, const char *secret,
                   GError **error)
{
  g_autofree char *label = g_strdup_printf ("Push Relay: %s", app);
  g_autoptr (SecretValue) value = NULL;

  if (!relay_keyring_presence_is_running (self->presence) &&
      !relay_keyring_presence_can_start (self->presence)) {
    set_no_keyring_error (error);
    return FALSE;
  }
  value = secret_value_new (secret, -1, "text/plain");
  relay_keyring_items_add (self->items, key, label, value)->unwritten = TRUE;
  self->last_put = ++self->last_change;
  visit_after (self, 0);
  return TRUE;
}

void
relay_keyring_remove (RelayKeyring *self, const char *key)
{
  if (!g_hash_table_remove (self->items, key))
    return;
  self->owes_erasure = TRUE;
  self->last_change++;
  visit_after (self, 0);
}

gboolean
relay_keyring_is_unwritten (RelayKeyring *self, const char *key)
{
  const RelayKeyringItem *item = g_hash_table_lookup (self->items, key);

  return item != NULL && item->unwritten;
}

guint64
relay_keyring_get_last_change (RelayKeyring *self)
{
  return self->last_change;
}

guint64
relay_keyring_get_last_attempted (RelayKeyring *self)
{
  return self->last_attempted;
}

/* An erasure does not wait for a keyring that may never come: the next load makes up for it. */
gboolean
relay_keyring_is_busy (RelayKeyring *self)
{
  return self->visiting || self->last_change > self->last_attempted || has_unwritten (self) ||
         (self->owes_erasure && self->unread == RELAY_SECRET_LOCKED);
}

RelayKeyring *
relay_keyring_new (GDBusConnection *bus, const char *state_path,
                   const RelayKeyringListener *listener, gpointer user_data)
{
  RelayKeyring *self = g_new0 (RelayKeyring, 1);

  self->listener = listener;
  self->user_data = user_data;
  self->presence = relay_keyring_presence_new (bus, on_service_changed, self);
  self->cancellable = g_cancellable_new ();
  /* An attribute must be UTF-8, which a path need not be. */
  self->scope = g_uri_escape_string (state_path, "/", FALSE);
  self->items = relay_keyring_items_new ();
  self->unread = RELAY_SECRET_LOADING;
  return self;
}

void
relay_keyring_free (RelayKeyring *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_handle_id (&self->timer, g_source_remove);
  relay_keyring_presence_free (self->presence);
  g_object_unref (self->cancellable);
  g_hash_table_unref (self->items);
  g_free (self->scope);
  g_free (self);
}
