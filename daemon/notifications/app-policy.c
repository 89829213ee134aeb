/* Decides what each message does on the desktop, and keeps the settings that this depends on.
 *
 * The broker keeps the order of messages only within a topic: after an outage it replays one topic
 * after the other. So an old message of a chat can arrive after the newer one, on another topic,
 * that says that the chat was read. Appwrite's ids begin with the time, and tell which is later. */
#include "notifications/app-policy.h"

#include "util/log.h"

#define NO_BADGE (-1)

#define TIMED_ID_LENGTH 20
#define MAX_ID_AGE (8 * G_TIME_SPAN_DAY)
#define MAX_CLOCK_LAG (5 * G_TIME_SPAN_MINUTE) /* of this machine, behind the server */
#define REMEMBERED_TAGS 1024

/* The message that last decided a tag or the badge. */
typedef struct {
  char id[TIMED_ID_LENGTH + 1];
  char topic[RELAY_MAX_MATCH_KEY_LENGTH + 1];
} Decision;

struct RelayAppPolicy {
  const RelayNotifierContext *context;
  char *app;
  RelayTray *tray;     /* (owned) */
  RelayQueue *queue;   /* (owned) */
  GHashTable *focus;   /* (owned): the callers that show all of its messages themselves */
  GHashTable *visible; /* (owned): caller → RelayMatch, of the messages that it shows */

  RelayNotificationSettings settings; /* owns its name */
  gint64 batch_badge;                 /* from a message that is not committed yet, or NO_BADGE */
  gboolean dirty;
  gboolean status_changed;
  gboolean has_looked; /* for the desktop file */
  gboolean uninstalled;
  gboolean sign_in_due;
  gboolean sign_in_queued; /* by this run */

  Decision badge_decision;
  /* Tag → Decision. When the first is full it takes the place of the second. */
  GHashTable *tag_decisions[2]; /* (owned) */
};

static void
note_status_change (RelayAppPolicy *self)
{
  self->status_changed = TRUE;
  relay_notifier_queue_reconcile (self->context);
}

static void
mark_dirty (RelayAppPolicy *self)
{
  self->dirty = TRUE;
  relay_notifier_queue_reconcile (self->context);
}

/* A RelayFindAppFunc. An app that has lost its file keeps its name. */
static gboolean
find_desktop_file (gpointer data, RelayDesktopFile **file)
{
  RelayAppPolicy *self = data;
  gboolean was_uninstalled = self->uninstalled;

  *file = relay_desktop_file_find (self->app);
  if (*file != NULL &&
      (!self->settings.had_desktop_file || !g_str_equal ((*file)->name, self->settings.name))) {
    self->status_changed |= self->has_looked;
    self->settings.had_desktop_file = TRUE;
    g_free (self->settings.name);
    self->settings.name = g_strdup ((*file)->name);
    mark_dirty (self);
  }
  self->has_looked = TRUE;
  self->uninstalled = *file == NULL && self->settings.had_desktop_file;
  if (self->uninstalled != was_uninstalled)
    note_status_change (self);
  return !self->uninstalled;
}

static GHashTable *
new_table (GDestroyNotify free_value)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_value);
}

RelayAppPolicy *
relay_app_policy_new (const RelayNotifierContext *context, const char *app)
{
  RelayAppPolicy *self = g_new (RelayAppPolicy, 1);

  *self = (RelayAppPolicy){
      .context = context,
      .app = g_strdup (app),
      .focus = new_table (NULL),
      .visible = new_table ((GDestroyNotify) relay_match_free),
      .settings.name = g_strdup (""),
      .batch_badge = NO_BADGE,
      .tag_decisions = {new_table (g_free), new_table (g_free)},
  };
  self->tray = relay_tray_new (context, self->app);
  self->queue = relay_queue_new (context, self->app, self->tray, find_desktop_file, self);
  return self;
}

void
relay_app_policy_free (RelayAppPolicy *self)
{
  g_hash_table_unref (self->tag_decisions[0]);
  g_hash_table_unref (self->tag_decisions[1]);
  g_hash_table_unref (self->visible);
  g_hash_table_unref (self->focus);
  relay_queue_free (self->queue);
  relay_tray_free (self->tray);
  g_free (self->settings.name);
  g_free (self->app);
  g_free (self);
}

const char *
relay_app_policy_get_app (const RelayAppPolicy *self)
{
  return self->app;
}

RelayTray *
relay_app_policy_get_tray (const RelayAppPolicy *self)
{
  return self->tray;
}

RelayQueue *
relay_app_policy_get_queue (const RelayAppPolicy *self)
{
  return self->queue;
}

guint32
relay_app_policy_get_badge (const RelayAppPolicy *self)
{
  return self->settings.badge;
}

static gboolean
is_muted (const RelayAppPolicy *self, gint64 date)
{
  return self->settings.muted &&
         (self->settings.muted_until == 0 || date < self->settings.muted_until * G_USEC_PER_SEC);
}

gboolean
relay_app_policy_is_silenced (const RelayAppPolicy *self)
{
  return self->uninstalled || is_muted (self, relay_notifier_date (self->context));
}

void
relay_app_policy_read_status (RelayAppPolicy *self, RelayDesktopStatus *status)
{
  g_autoptr (RelayDesktopFile) file = NULL;
  gboolean muted = is_muted (self, relay_notifier_date (self->context));

  find_desktop_file (self, &file);
  *status = (RelayDesktopStatus){
      .muted = muted,
      .muted_until = muted ? self->settings.muted_until : 0,
      .badge = self->settings.badge,
      .name = self->settings.name,
      .uninstalled = self->uninstalled,
  };
}

static gboolean
is_timed_id (const char *id, gint64 date)
{
  char seconds[9];
  gint64 age;

  if (id == NULL || strspn (id, "0123456789abcdefABCDEF") != TIMED_ID_LENGTH ||
      id[TIMED_ID_LENGTH] != '\0')
    return FALSE;
  g_strlcpy (seconds, id, sizeof seconds);
  age = date - g_ascii_strtoll (seconds, NULL, 16) * G_USEC_PER_SEC;
  return age >= -MAX_CLOCK_LAG && age <= MAX_ID_AGE;
}

/* Returns whether the message decides, and then notes that in `last`. */
static gboolean
decides (Decision *last, const char *topic, const char *id, gint64 date)
{
  g_autofree char *key = relay_match_key_new (topic);
  gboolean is_timed = is_timed_id (id, date);

  if (is_timed && is_timed_id (last->id, date) && !g_str_equal (key, last->topic) &&
      g_ascii_strcasecmp (id, last->id) < 0)
    return FALSE;
  g_strlcpy (last->id, is_timed ? id : "", sizeof last->id);
  g_strlcpy (last->topic, key, sizeof last->topic);
  return TRUE;
}

static Decision *
ensure_tag_decision (RelayAppPolicy *self, const char *tag)
{
  g_autofree char *key = relay_match_key_new (tag);
  GHashTable **tables = self->tag_decisions;
  Decision *decision = g_hash_table_lookup (tables[0], key);
  const Decision *older = g_hash_table_lookup (tables[1], key);

  if (decision != NULL)
    return decision;
  decision = older != NULL ? g_memdup2 (older, sizeof *older) : g_new0 (Decision, 1);
  if (g_hash_table_size (tables[0]) == REMEMBERED_TAGS) {
    g_hash_table_unref (tables[1]);
    tables[1] = tables[0];
    tables[0] = new_table (g_free);
  }
  g_hash_table_insert (tables[0], g_steal_pointer (&key), decision);
  return decision;
}

void
relay_app_policy_load_settings (RelayAppPolicy *self, const RelayNotificationSettings *stored)
{
  g_free (self->settings.name);
  self->settings = *stored;
  self->settings.name = g_utf8_make_valid (stored->name, -1);
  self->settings.muted_until = CLAMP (stored->muted_until, 0, G_MAXINT64 / G_USEC_PER_SEC / 2);
}

void
relay_app_policy_load_notification (RelayAppPolicy *self, const RelayNotificationRecord *record)
{
  relay_tray_load (self->tray, record);
  if (record->tag != NULL && record->topic != NULL && record->state != RELAY_NOTIFICATION_GONE)
    decides (ensure_tag_decision (self, record->tag), record->topic, record->message_id,
             record->created);
}

static gboolean
is_visible (const RelayAppPolicy *self, const RelayArrival *arrival)
{
  GHashTableIter iter;
  RelayMatch *match;

  g_hash_table_iter_init (&iter, self->visible);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &match)) {
    if (relay_match_fits (match, arrival->message->topic, arrival->envelope.tag, arrival->id))
      return TRUE;
  }
  return FALSE;
}

static void
withdraw_tag (RelayAppPolicy *self, const char *tag)
{
  g_autoptr (RelayMatch) match = relay_match_new ();

  relay_match_add (match, RELAY_MATCH_TAG, tag);
  relay_queue_withdraw (self->queue, match);
}

static gboolean
may_have_badge (const RelayMessage *message)
{
  return message->payload_length > 0 &&
         memmem (message->payload, message->payload_length, "badge", strlen ("badge")) != NULL;
}

/* Returns why no message on that topic would be shown now, or NULL. */
static const char *
get_silence (const RelayAppPolicy *self, const RelayTopicOptions *options, gint64 date)
{
  if ((options->flags & RELAY_TOPIC_MUTED) || is_muted (self, date))
    return "muted";
  if (!(options->flags & RELAY_TOPIC_NOTIFY))
    return "notify-off";
  return relay_app_policy_is_focused (self) ? "focused" : NULL;
}

/* Does what the message asks of the badge and of its tag. Returns why it gives no notification, or
 * NULL if it gives one. */
static const char *
take_effect (RelayAppPolicy *self, gint64 inbox, const RelayTopicOptions *options,
             RelayArrival *arrival, RelayMessage **copy)
{
  const RelayMessage *message = arrival->message;
  const AppwriteEnvelope *envelope = &arrival->envelope;
  const char *silence = get_silence (self, options, message->received);
  gboolean notifies = (options->flags & RELAY_TOPIC_NOTIFY) != 0;
  gboolean withdraws = (options->flags & RELAY_TOPIC_SILENT_WITHDRAWS) != 0;
  gboolean has_text;

  /* This spares a burst for a silent app the parsing of each message. */
  if (silence != NULL && !withdraws && !(notifies && may_have_badge (message)))
    return silence;
  if (!arrival->parsed) {
    g_clear_pointer (copy, relay_message_copy_unref);
    appwrite_envelope_parse (message->payload, message->payload_length, &arrival->envelope);
    arrival->parsed = TRUE;
  }
  has_text = appwrite_envelope_is_visible (envelope);

  if (notifies && envelope->has_badge &&
      decides (&self->badge_decision, message->topic, arrival->id, message->received))
    self->batch_badge =
        envelope->badge != self->settings.badge ? (gint64) envelope->badge : NO_BADGE;
  if (envelope->tag != NULL && (has_text ? silence == NULL : withdraws)) {
    if (!decides (ensure_tag_decision (self, envelope->tag), message->topic, arrival->id,
                  message->received))
      return "superseded";
    if (!has_text)
      withdraw_tag (self, envelope->tag);
  }
  if (!has_text || silence != NULL)
    return has_text ? silence : "nothing-to-read";

  /* One that is visible counts as notified, or its copy on another topic would pop up. */
  if (arrival->id != NULL &&
      !relay_store_note_notification (self->context->store, inbox, arrival->id, message))
    return "already-shown";
  return is_visible (self, arrival) ? "visible" : NULL;
}

void
relay_app_policy_offer (RelayAppPolicy *self, gint64 inbox, const RelayTopicOptions *options,
                        RelayArrival *arrival, RelayMessage **copy)
{
  const char *fate = take_effect (self, inbox, options, arrival, copy);

  if (fate != NULL)
    relay_log_fate (self->app, arrival->message->topic, arrival->id, fate);
  else
    relay_queue_add_message (self->queue, options, arrival, copy);
}

void
relay_app_policy_set_sign_in_due (RelayAppPolicy *self, gboolean due)
{
  if (due && !self->sign_in_due)
    relay_notifier_queue_reconcile (self->context);
  self->sign_in_due = due;
  if (due)
    return;

  self->sign_in_queued = FALSE;
  relay_tray_withdraw_kind (self->tray, RELAY_NOTIFICATION_SIGN_IN, NULL);
  if (self->settings.asked_to_sign_in) {
    self->settings.asked_to_sign_in = FALSE;
    mark_dirty (self);
  }
}

void
relay_app_policy_note_sign_in_seen (RelayAppPolicy *self)
{
  self->settings.asked_to_sign_in = TRUE;
  mark_dirty (self);
}

static void
set_settings (RelayAppPolicy *self, gboolean muted, gint64 muted_until, guint32 badge)
{
  if (muted != self->settings.muted || muted_until != self->settings.muted_until ||
      badge != self->settings.badge)
    note_status_change (self);
  self->settings.muted = muted;
  self->settings.muted_until = muted_until;
  self->settings.badge = badge;
}

void
relay_app_policy_clear_messages (RelayAppPolicy *self)
{
  relay_queue_clear_messages (self->queue);
  self->badge_decision = (Decision){0};
  g_hash_table_remove_all (self->tag_decisions[0]);
  g_hash_table_remove_all (self->tag_decisions[1]);
  self->dirty |= self->settings.badge != 0;
  set_settings (self, self->settings.muted, self->settings.muted_until, 0);
}

void
relay_app_policy_leave_account (RelayAppPolicy *self)
{
  relay_app_policy_set_sign_in_due (self, FALSE);
  relay_tray_withdraw_kind (self->tray, RELAY_NOTIFICATION_NOTICE, NULL);
  relay_app_policy_clear_messages (self);
}

void
relay_app_policy_signed_in (RelayAppPolicy *self, RelayAccountChange change)
{
  g_autoptr (RelayDesktopFile) file = NULL;

  /* Whoever signs in is installed, be it without a desktop file, and can be started. */
  if (!find_desktop_file (self, &file)) {
    self->uninstalled = self->settings.had_desktop_file = FALSE;
    mark_dirty (self);
    note_status_change (self);
  }
  relay_tray_withdraw_kind (self->tray, RELAY_NOTIFICATION_NOTICE, NULL);

  if (change != RELAY_SAME_ACCOUNT)
    relay_app_policy_leave_account (self);
  /* The sign-in has stored this. */
  if (change == RELAY_OTHER_USER)
    set_settings (self, FALSE, 0, self->settings.badge);
}

static gboolean
save_settings (RelayAppPolicy *self, gboolean muted, gint64 until, guint32 badge, GError **error)
{
  RelayNotificationSettings next = self->settings;

  /* Apps repeat these calls, and each commit waits for the disk. */
  if (!self->dirty && muted == next.muted && until == next.muted_until && badge == next.badge)
    return TRUE;

  next.muted = muted;
  next.muted_until = until;
  next.badge = badge;
  relay_store_begin (self->context->store);
  relay_store_save_notification_settings (self->context->store, self->app, &next);
  if (!relay_store_commit (self->context->store, error))
    return FALSE;
  self->dirty = FALSE;
  set_settings (self, muted, until, badge);
  return TRUE;
}

gboolean
relay_app_policy_save_mute (RelayAppPolicy *self, gboolean muted, gint64 until, GError **error)
{
  if (!save_settings (self, muted, until, self->settings.badge, error))
    return FALSE;
  if (muted)
    relay_queue_drop_waiting (self->queue, "muted");
  /* A request to sign in that still waited comes when the app may notify again. */
  if (muted && relay_tray_find_kind (self->tray, RELAY_NOTIFICATION_SIGN_IN) == NULL)
    self->sign_in_queued = FALSE;
  return TRUE;
}

gboolean
relay_app_policy_save_badge (RelayAppPolicy *self, guint32 badge, GError **error)
{
  return save_settings (self, self->settings.muted, self->settings.muted_until, badge, error);
}

gboolean
relay_app_policy_is_focused (const RelayAppPolicy *self)
{
  return g_hash_table_size (self->focus) > 0;
}

gboolean
relay_app_policy_has_callers (const RelayAppPolicy *self)
{
  return relay_app_policy_is_focused (self) || g_hash_table_size (self->visible) > 0;
}

void
relay_app_policy_set_focused (RelayAppPolicy *self, const char *caller, gboolean focused)
{
  const RelayNotifierContext *context = self->context;
  gboolean was_focused = relay_app_policy_is_focused (self);

  if (focused)
    g_hash_table_add (self->focus, g_strdup (caller));
  else
    g_hash_table_remove (self->focus, caller);
  if (was_focused != relay_app_policy_is_focused (self) && context->listener != NULL)
    context->listener->focus_changed (self->app, context->listener_data);
}

void
relay_app_policy_set_visible (RelayAppPolicy *self, const char *caller, RelayMatch *match)
{
  if (match != NULL && relay_match_is_empty (match))
    g_clear_pointer (&match, relay_match_free);
  if (match != NULL)
    g_hash_table_insert (self->visible, g_strdup (caller), match);
  else
    g_hash_table_remove (self->visible, caller);
}

/* The request that an earlier run has made stays in the tray for as long as its server runs, which
 * makes it one for each login. */
static gboolean
should_ask_to_sign_in (const RelayAppPolicy *self)
{
  return self->sign_in_due && !self->sign_in_queued && !self->settings.asked_to_sign_in &&
         !relay_app_policy_is_silenced (self) &&
         relay_tray_find_kind (self->tray, RELAY_NOTIFICATION_SIGN_IN) == NULL;
}

gboolean
relay_app_policy_reconcile (RelayAppPolicy *self, gint64 *wake_at)
{
  gint64 date = relay_notifier_date (self->context);
  gint64 mute_left = self->settings.muted_until * G_USEC_PER_SEC - date;
  gboolean changed;

  if (self->settings.muted_until != 0 && mute_left > 0) {
    *wake_at = MIN (*wake_at, relay_notifier_now (self->context) + mute_left);
  } else if (self->settings.muted_until != 0) {
    set_settings (self, FALSE, 0, self->settings.badge);
    self->dirty = TRUE;
  }

  if (should_ask_to_sign_in (self)) {
    self->sign_in_queued = TRUE;
    relay_tray_add (self->tray,
                    &(RelayNotificationRecord){.kind = RELAY_NOTIFICATION_SIGN_IN, .created = date},
                    NULL, NULL);
    *wake_at = 0;
  }

  changed = self->status_changed;
  self->status_changed = FALSE;
  return changed;
}

gboolean
relay_app_policy_is_dirty (const RelayAppPolicy *self)
{
  return self->dirty || self->batch_badge != NO_BADGE || relay_queue_is_dirty (self->queue);
}

void
relay_app_policy_write (RelayAppPolicy *self)
{
  RelayNotificationSettings next = self->settings;

  relay_queue_write (self->queue);
  if (self->batch_badge != NO_BADGE)
    next.badge = (guint32) self->batch_badge;
  if (self->dirty || self->batch_badge != NO_BADGE)
    relay_store_save_notification_settings (self->context->store, self->app, &next);
}

void
relay_app_policy_end_write (RelayAppPolicy *self, gboolean stored)
{
  relay_queue_end_write (self->queue, stored);
  if (stored && self->batch_badge != NO_BADGE)
    set_settings (self, self->settings.muted, self->settings.muted_until,
                  (guint32) self->batch_badge);
  self->dirty = self->dirty && !stored;
  self->batch_badge = NO_BADGE;
}
