/* Chooses among an app's waiting notifications, so that a flood cannot fill the screen.
 *
 * A message waits in the tray until a server is there. It then gets a slot, in which its words and
 * its image are made ready, and from which it is posted. A slot takes room in one of three rate
 * limits, each of 5 posts in any 10 seconds:
 *
 * - Any message may use the ordinary one.
 * - When that is used up, the second is for critical messages, and for those whose tag replaces a
 *   notification on screen.
 * - The third is for those whose tag replaces one that was never shown. Each is a new popup.
 *
 * A message that gets no slot is counted, and one summary stands for all that are counted. Only the
 * replacement of one on screen is never counted, since the old text would stay: it waits a few
 * seconds, and is then posted regardless. The tray has room for few waiting messages, so most of a
 * flood is counted as it arrives.
 *
 * The counts are by topic, and are stored. The last few counted messages are also remembered one by
 * one, in memory, so that the summary has a title, a tag counts once, and the app can withdraw
 * them. Topics, tags and ids are match keys throughout. */
#include "notifications/queue.h"

#include "util/log.h"

#define RATE_LIMIT 5
#define RATE_WINDOW (10 * G_TIME_SPAN_SECOND)
#define SUMMARY_INTERVAL G_TIME_SPAN_SECOND
#define WAITING_TIMEOUT G_TIME_SPAN_DAY

/* A wildcard can bring any number of topics. Those past the limit are counted under "". */
#define MAX_TOPICS RELAY_MAX_MATCH_ITEMS
/* Of the counted messages with a tag, and of those without. */
#define MAX_REMEMBERED 64
#define MAX_TITLE_BYTES 400

/* After this many failures in a row, the cause may be the notification rather than the server. */
#define FAILURES_BEFORE_PASSING 6
/* Plasma's answer to one that reads the same as the last, within a second. */
#define TWIN_ERROR "org.freedesktop.Notifications.Error.ExcessNotificationGeneration"

/* All zeros is an unused one. */
typedef struct {
  gint64 free_at[RATE_LIMIT]; /* a ring: when each that was shown stops counting */
  guint oldest;
  guint reserved; /* by slots */
} RateLimit;

typedef struct {
  RelayNotification *notification; /* (owned) */
  RelayDraft *draft;               /* (owned) */
  RateLimit *limit;                /* (nullable) */
  gboolean is_twin;
  gboolean lets_others_pass;
} Slot;

typedef struct {
  RelayTopicCount stored; /* its topic is owned */
  guint64 in_batch;       /* taken back if the next commit fails */
  guint64 posting;        /* included in the summary that is being posted */
  gboolean dirty;
} Count;

typedef struct {
  Count *count;
  guint64 serial;
  char *tag;   /* (nullable) */
  char *id;    /* (nullable) */
  char *title; /* (nullable) */
} Remembered;

struct RelayQueue {
  const RelayNotifierContext *context;
  const char *app;
  RelayTray *tray;
  RelayFindAppFunc find_app;
  gpointer user_data;
  RelayDateWatch date_watch;

  GPtrArray *slots; /* (owned): Slot */
  RateLimit ordinary;
  RateLimit extra;
  RateLimit unshown;

  GHashTable *counts;    /* (owned): topic → Count */
  GPtrArray *remembered; /* (owned): Remembered, oldest first */
  guint remembered_tags;
  guint64 total;
  gboolean has_shown_counts;
  gboolean counts_dirty;
  gint64 summary_at;

  guint64 noted_serial; /* the last message of which the trace says that it lacks a server */
  gboolean last_post_worked;
  guint failures;
  GTimeSpan retry_delay;
  gint64 retry_at;
  GTimeSpan twin_delay;
  gint64 twin_at;
};

/* From when there is room for one more. RELAY_NEVER while all of it is reserved. */
static gint64
get_free_time (const RateLimit *limit)
{
  if (limit->reserved == RATE_LIMIT)
    return RELAY_NEVER;
  return limit->free_at[(limit->oldest + limit->reserved) % RATE_LIMIT];
}

static void
log_fate (const RelayQueue *self, const RelayNotificationRecord *record, const char *fate)
{
  if (record->topic != NULL && record->state == RELAY_NOTIFICATION_WAITING)
    relay_log_fate (self->app, record->topic, record->message_id, fate);
}

static void
count_free (gpointer data)
{
  Count *count = data;

  g_free ((char *) count->stored.topic);
  g_free (count);
}

static void
remembered_free (gpointer data)
{
  Remembered *message = data;

  g_free (message->tag);
  g_free (message->id);
  g_free (message->title);
  g_free (message);
}

static Count *
ensure_count (RelayQueue *self, const char *topic)
{
  Count *count = g_hash_table_lookup (self->counts, topic);

  if (count == NULL && g_hash_table_size (self->counts) >= MAX_TOPICS) {
    topic = "";
    count = g_hash_table_lookup (self->counts, topic);
  }
  if (count == NULL) {
    count = g_new0 (Count, 1);
    count->stored.topic = g_strdup (topic);
    g_hash_table_insert (self->counts, (char *) count->stored.topic, count);
  }
  return count;
}

static Remembered *
get_remembered (const RelayQueue *self, guint index)
{
  return self->remembered->pdata[index];
}

static void
forget (RelayQueue *self, guint index)
{
  self->remembered_tags -= get_remembered (self, index)->tag != NULL ? 1 : 0;
  g_ptr_array_remove_index (self->remembered, index);
}

/* Returns its index, or -1. */
static int
find_counted_tag (const RelayQueue *self, const char *tag)
{
  int index = tag != NULL ? (int) self->remembered->len - 1 : -1;

  while (index >= 0 && g_strcmp0 (get_remembered (self, index)->tag, tag) != 0)
    index--;
  return index;
}

/* It forgets the topic's oldest messages, until it remembers no more than are counted. */
static void
lower (RelayQueue *self, Count *count, guint64 amount)
{
  guint64 kept = 0;

  amount = MIN (amount, count->stored.count);
  if (amount == 0)
    return;

  self->total -= amount;
  count->stored.count -= amount;
  count->stored.shown = MIN (count->stored.shown, count->stored.count);
  count->posting = MIN (count->posting, count->stored.count);
  self->counts_dirty = count->dirty = TRUE;
  for (guint i = self->remembered->len; i-- > 0;) {
    if (get_remembered (self, i)->count == count && ++kept > count->stored.count)
      forget (self, i);
  }
}

static void
uncount (RelayQueue *self, guint index)
{
  Count *count = get_remembered (self, index)->count;

  forget (self, index);
  lower (self, count, 1);
}

static void
remember (RelayQueue *self, Remembered *message)
{
  gboolean has_tag = message->tag != NULL;
  guint index = self->remembered->len;

  while (index > 0 && get_remembered (self, index - 1)->serial > message->serial)
    index--;
  g_ptr_array_insert (self->remembered, (int) index, message);
  self->remembered_tags += has_tag ? 1 : 0;

  if (MAX (self->remembered_tags, self->remembered->len - self->remembered_tags) <= MAX_REMEMBERED)
    return;
  for (index = 0; (get_remembered (self, index)->tag != NULL) != has_tag;)
    index++;
  forget (self, index);
}

static void
count_message (RelayQueue *self, const RelayNotificationRecord *record, guint64 serial,
               const char *title, gboolean in_batch)
{
  int earlier = find_counted_tag (self, record->tag);
  Remembered *message = g_new (Remembered, 1);
  Count *count;

  if (earlier >= 0) {
    count = get_remembered (self, earlier)->count;
    forget (self, earlier);
  } else {
    count = ensure_count (self, record->topic != NULL ? record->topic : "");
    self->total++;
    count->stored.count++;
    count->stored.updated = MAX (count->stored.updated, record->created);
    count->in_batch += in_batch ? 1 : 0;
    self->counts_dirty = count->dirty = TRUE;
  }
  *message = (Remembered){count, serial, g_strdup (record->tag),
                          relay_match_key_new (record->message_id), g_strdup (title)};
  remember (self, message);
  log_fate (self, record, "counted");
}

static const char *
get_newest_title (const RelayQueue *self)
{
  return self->remembered->len > 0 ? get_remembered (self, self->remembered->len - 1)->title : NULL;
}

/* Stops counting what has not been shown, on the topics that have had no message since `date`. */
static void
drop_unshown_counts (RelayQueue *self, gint64 date)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->stored.updated < date)
      lower (self, count, count->stored.count - count->stored.shown);
  }
}

/* Counting goes on during a post, so this notes what the summary includes as its post begins, and
 * that it is shown when that has ended. */
static void
note_summary_post (RelayQueue *self, gboolean ended)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (!ended) {
      count->posting = count->stored.count;
    } else if (count->stored.shown != count->posting) {
      count->stored.shown = count->posting;
      self->has_shown_counts = self->counts_dirty = count->dirty = TRUE;
    }
  }
}

/* The summary has left the screen, and what it showed no longer counts. */
static void
drop_shown_counts (RelayQueue *self)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (self->has_shown_counts && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    lower (self, count, count->stored.shown);
    count->stored.shown = 0;
  }
  self->has_shown_counts = FALSE;
}

void
relay_queue_load_count (RelayQueue *self, const RelayTopicCount *stored)
{
  Count *count = ensure_count (self, stored->topic);

  self->total += stored->count;
  count->stored.count += stored->count;
  count->stored.shown += MIN (stored->shown, stored->count);
  count->stored.updated = stored->updated;
  self->has_shown_counts = TRUE;
}

/* A replacement of a shown one always has room, as at most one waits for each of those. */
static gboolean
has_room (const RelayQueue *self, const RelayNotificationRecord *record)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);
  guint waiting = 0;

  if (record->replacement == RELAY_REPLACES_SHOWN)
    return TRUE;
  for (guint i = items->len; i-- > 0 && waiting < RELAY_MAX_WAITING_NOTIFICATIONS;) {
    const RelayNotificationRecord *other = &((RelayNotification *) items->pdata[i])->record;

    if (other->state == RELAY_NOTIFICATION_WAITING && other->critical == record->critical &&
        other->replacement == record->replacement)
      waiting++;
  }
  return waiting < RELAY_MAX_WAITING_NOTIFICATIONS;
}

static void
drop (RelayQueue *self, RelayNotification *notification, const char *fate)
{
  log_fate (self, &notification->record, fate);
  relay_tray_withdraw (self->tray, notification);
}

/* Removes a waiting one with the record's tag, and returns what the record replaces. */
static RelayReplacement
replace_earlier (RelayQueue *self, const RelayNotificationRecord *record)
{
  RelayNotification *waiting =
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_WAITING);
  gboolean was_waiting = waiting != NULL;
  gboolean was_shown = was_waiting && (waiting->posting != NULL ||
                                       waiting->record.replacement == RELAY_REPLACES_SHOWN);

  if (was_waiting && waiting->posting == NULL)
    drop (self, waiting, "superseded");
  if (was_shown ||
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_SHOWN) != NULL ||
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_EXPIRED) != NULL ||
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_RESTORING) != NULL)
    return RELAY_REPLACES_SHOWN;
  return was_waiting || find_counted_tag (self, record->tag) >= 0 ? RELAY_REPLACES_UNSHOWN
                                                                  : RELAY_REPLACES_NOTHING;
}

/* A title can be as long as a message. */
static char *
shorten_title (const char *title)
{
  gsize length = title != NULL ? strnlen (title, MAX_TITLE_BYTES) : 0;

  if (length < MAX_TITLE_BYTES)
    return g_strdup (title);
  return g_strdup_printf ("%.*s…", (int) (g_utf8_prev_char (title + length) - title), title);
}

void
relay_queue_add_message (RelayQueue *self, const RelayTopicOptions *options,
                         const RelayArrival *arrival, RelayMessage **copy)
{
  const AppwriteEnvelope *envelope = &arrival->envelope;
  g_autofree char *title =
      shorten_title (envelope->title != NULL ? envelope->title : options->title);
  g_autofree char *topic = relay_match_key_new (arrival->message->topic);
  g_autofree char *tag = relay_match_key_new (envelope->tag);
  RelayNotificationRecord record = {
      .created = arrival->message->received,
      .topic = topic,
      .tag = tag,
      .message_id = (char *) arrival->id,
      .fallback_title = options->title,
      .report_opened = (options->flags & RELAY_TOPIC_OPENED) != 0,
      .critical = envelope->critical,
  };

  if (tag != NULL)
    record.replacement = replace_earlier (self, &record);
  if (!has_room (self, &record)) {
    count_message (self, &record, relay_tray_take_serial (self->tray), title, TRUE);
    return;
  }

  if (*copy == NULL)
    *copy = relay_message_copy_new (arrival->message);
  (*copy)->shared = arrival->message->shared;
  relay_tray_add (self->tray, &record, *copy, title);
}

static gint64
now (const RelayQueue *self)
{
  return relay_notifier_now (self->context);
}

/* Whether `time` has come. If not, the queue is to be asked again then. */
static gboolean
check_due (const RelayQueue *self, gint64 time, gint64 *wake_at)
{
  if (time <= now (self))
    return TRUE;
  *wake_at = MIN (*wake_at, time);
  return FALSE;
}

static void
slot_free (gpointer data)
{
  Slot *slot = data;

  if (slot->limit != NULL)
    slot->limit->reserved--;
  relay_draft_free (slot->draft);
  relay_notification_unref (slot->notification);
  g_free (slot);
}

static Slot *
find_slot (const RelayQueue *self, const RelayNotification *notification)
{
  for (guint i = 0; i < self->slots->len; i++) {
    Slot *slot = self->slots->pdata[i];

    if (slot->notification == notification)
      return slot;
  }
  return NULL;
}

/* Notifications were removed from the tray: no image of theirs may reach the cache any more. */
static void
prune_slots (RelayQueue *self)
{
  /* From the back, so that the end of one download does not start the next. */
  for (guint i = self->slots->len; i-- > 0;) {
    if (!relay_notification_is_pending (((Slot *) self->slots->pdata[i])->notification))
      g_ptr_array_remove_index (self->slots, i);
  }
}

static void
move_to_summary (RelayQueue *self, RelayNotification *notification)
{
  count_message (self, &notification->record, notification->serial, notification->title, FALSE);
  relay_tray_remove (self->tray, notification);
}

static void
uncount_matching (RelayQueue *self, const RelayMatch *match)
{
  GHashTableIter iter;
  Count *count;

  for (guint i = self->remembered->len; match != NULL && i-- > 0;) {
    const Remembered *message = get_remembered (self, i);

    if (relay_match_fits (match, NULL, message->tag, message->id))
      uncount (self, i);
  }
  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (match == NULL || relay_match_fits (match, count->stored.topic, NULL, NULL))
      lower (self, count, count->stored.count);
  }
}

/* The app may show nothing more, so `notification` goes, with all that waits or is counted. */
static void
refuse (RelayQueue *self, RelayNotification *notification, const char *fate)
{
  drop (self, notification, fate);
  uncount_matching (self, NULL);
  relay_queue_drop_waiting (self, fate);
}

/* Returns NULL for one that cannot be posted, which is then GONE. */
static Slot *
add_slot (RelayQueue *self, RelayNotification *notification, RateLimit *limit, gboolean quiet)
{
  g_autoptr (RelayDesktopFile) file = NULL;
  RelayDraft *draft;
  Slot *slot;

  if (notification->record.kind == RELAY_NOTIFICATION_NOTICE) {
    draft = relay_draft_new_with_content (notification->content, quiet);
  } else if (self->find_app (self->user_data, &file)) {
    draft = relay_draft_new (self->context, self->app, file, &notification->record,
                             notification->title, notification->inherited, quiet);
  } else {
    refuse (self, notification, "uninstalled");
    return NULL;
  }
  if (draft == NULL) {
    if (notification->record.state == RELAY_NOTIFICATION_WAITING)
      move_to_summary (self, notification);
    else
      relay_tray_remove (self->tray, notification);
    return NULL;
  }

  slot = g_new (Slot, 1);
  *slot = (Slot){relay_notification_ref (notification), draft, limit};
  if (limit != NULL)
    limit->reserved++;
  g_ptr_array_add (self->slots, slot);
  return slot;
}

/* Returns NULL for one that has to wait, or is counted. That is put off until the summary is due,
 * so that a flood costs no commit for each message. */
static Slot *
give_slot (RelayQueue *self, RelayNotification *notification, gint64 *wake_at)
{
  const RelayNotificationRecord *record = &notification->record;
  gint64 ordinary_at = get_free_time (&self->ordinary);
  gint64 extra_at = get_free_time (&self->extra);
  gboolean replaces_shown = record->replacement == RELAY_REPLACES_SHOWN;

  if (record->state == RELAY_NOTIFICATION_RESTORING)
    return add_slot (self, notification, NULL, TRUE);
  if (record->kind != RELAY_NOTIFICATION_MESSAGE)
    return add_slot (self, notification, NULL, FALSE);
  if (ordinary_at <= now (self))
    return add_slot (self, notification, &self->ordinary, FALSE);
  if (extra_at <= now (self) && (record->critical || replaces_shown))
    return add_slot (self, notification, &self->extra, FALSE);
  if (record->replacement == RELAY_REPLACES_UNSHOWN && get_free_time (&self->unshown) <= now (self))
    return add_slot (self, notification, &self->unshown, FALSE);

  if (replaces_shown) {
    if (check_due (self, notification->since + RELAY_REPLACEMENT_TIMEOUT, wake_at))
      return add_slot (self, notification, NULL, FALSE);
    *wake_at = MIN (*wake_at, MIN (ordinary_at, extra_at));
  } else if (check_due (self, self->summary_at, wake_at)) {
    move_to_summary (self, notification);
  }
  return NULL;
}

static RelayNotification *
find_shown_summary (const RelayQueue *self)
{
  static const RelayNotificationRecord summary = {.kind = RELAY_NOTIFICATION_SUMMARY};
  RelayNotification *shown =
      relay_tray_find_replaced (self->tray, &summary, RELAY_NOTIFICATION_SHOWN);

  return shown != NULL
             ? shown
             : relay_tray_find_replaced (self->tray, &summary, RELAY_NOTIFICATION_RESTORING);
}

static gboolean
summary_is_outdated (const RelayQueue *self)
{
  const RelayNotification *shown = find_shown_summary (self);

  if (shown == NULL)
    return self->total > 0;
  return self->total != shown->record.count ||
         g_strcmp0 (get_newest_title (self), shown->title) != 0;
}

static Slot *
update_summary (RelayQueue *self, gint64 *wake_at)
{
  RelayNotification *shown = find_shown_summary (self);
  RelayNotificationRecord record = {
      .kind = RELAY_NOTIFICATION_SUMMARY,
      .created = relay_notifier_date (self->context),
      .count = self->total,
  };
  gboolean is_lower = shown != NULL && record.count < shown->record.count;

  if (shown != NULL && record.count == 0)
    relay_tray_withdraw (self->tray, shown);
  if (!summary_is_outdated (self) || !check_due (self, self->summary_at, wake_at))
    return NULL;

  note_summary_post (self, FALSE);
  return add_slot (self, relay_tray_add (self->tray, &record, NULL, get_newest_title (self)), NULL,
                   is_lower);
}

/* Drops what is too old, and what was replaced during a post of it that then failed. */
static void
drop_obsolete (RelayQueue *self)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);
  gint64 oldest = relay_date_is_settled (&self->date_watch, self->context->clock)
                      ? relay_notifier_date (self->context) - WAITING_TIMEOUT
                      : G_MININT64;

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];
    const RelayNotification *other;

    if (item->record.state != RELAY_NOTIFICATION_WAITING)
      continue;
    other = relay_tray_find_replaced (self->tray, &item->record, RELAY_NOTIFICATION_WAITING);
    if (item->record.created < oldest)
      drop (self, item, "expired");
    else if (other != NULL && other->serial > item->serial)
      drop (self, item, "superseded");
  }
  prune_slots (self);

  if (find_shown_summary (self) == NULL)
    drop_shown_counts (self);
  drop_unshown_counts (self, oldest);
}

/* Once the server takes posts, all that wait are sorted at once. Otherwise the rate limit would
 * refill during slow posts, and let a whole flood through one by one. */
static Slot *
choose (RelayQueue *self, gint64 *wake_at)
{
  g_autoptr (GPtrArray) items = relay_tray_dup_items (self->tray);
  RelayNotification *ready = NULL;
  RelayNotification *passed = NULL;
  Slot *slot;

  for (guint i = 0; i < items->len && (ready == NULL || self->last_post_worked); i++) {
    RelayNotification *item = items->pdata[i];

    if (!relay_notification_is_pending (item))
      continue;
    slot = find_slot (self, item);
    if (slot == NULL)
      slot = give_slot (self, item, wake_at);
    if (slot == NULL || relay_draft_get_content (slot->draft) == NULL ||
        (slot->is_twin && !check_due (self, self->twin_at, wake_at)))
      continue;
    if (!slot->lets_others_pass && ready == NULL)
      ready = item;
    if (slot->lets_others_pass && passed == NULL)
      passed = item;
  }

  slot = ready != NULL ? find_slot (self, ready) : update_summary (self, wake_at);
  return slot != NULL ? slot : find_slot (self, passed);
}

RelayNotification *
relay_queue_next (RelayQueue *self, RelayContent **content, gint64 *wake_at)
{
  Slot *slot;

  if (!relay_queue_has_work (self))
    return NULL;
  drop_obsolete (self);
  if (!relay_queue_has_work (self) || !check_due (self, self->retry_at, wake_at))
    return NULL;

  slot = choose (self, wake_at);
  if (slot == NULL)
    return NULL;
  *content = relay_draft_get_content (slot->draft);
  return slot->notification;
}

gboolean
relay_queue_wait_for_server (RelayQueue *self, gint64 *wake_at)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  if (!relay_queue_has_work (self))
    return FALSE;
  drop_obsolete (self);
  *wake_at = MIN (*wake_at, now (self) + G_TIME_SPAN_HOUR);
  for (guint i = 0; i < items->len; i++) {
    const RelayNotification *item = items->pdata[i];

    if (item->serial > self->noted_serial)
      log_fate (self, &item->record, "no-server");
    self->noted_serial = MAX (self->noted_serial, item->serial);
  }
  return relay_queue_has_work (self);
}

gboolean
relay_queue_has_work (const RelayQueue *self)
{
  return relay_tray_count (self->tray, RELAY_NOTIFICATION_WAITING) > 0 ||
         relay_tray_count (self->tray, RELAY_NOTIFICATION_RESTORING) > 0 || self->slots->len > 0 ||
         summary_is_outdated (self);
}

static gboolean
is_new_summary (const RelayNotification *notification)
{
  return notification->record.kind == RELAY_NOTIFICATION_SUMMARY &&
         notification->record.state == RELAY_NOTIFICATION_WAITING;
}

static void
note_success (RelayQueue *self, Slot *slot)
{
  const RelayNotificationRecord *record = &slot->notification->record;
  int counted = find_counted_tag (self, record->tag);

  log_fate (self, record, "shown");
  self->last_post_worked = TRUE;
  self->failures = 0;
  self->retry_delay = self->twin_delay = 0;
  if (is_new_summary (slot->notification)) {
    note_summary_post (self, TRUE);
    self->summary_at = now (self) + SUMMARY_INTERVAL;
  }
  if (counted >= 0 && get_remembered (self, counted)->serial < slot->notification->serial)
    uncount (self, counted);
  if (slot->limit != NULL) {
    slot->limit->free_at[slot->limit->oldest] = now (self) + RATE_WINDOW;
    slot->limit->oldest = (slot->limit->oldest + 1) % RATE_LIMIT;
  }
}

static void
back_off (RelayQueue *self, Slot *slot, const GError *error)
{
  self->last_post_worked = FALSE;
  if (self->failures++ == 0)
    relay_message ("notification-refused", self->app, "Cannot show a notification of %s yet: %s",
                   self->app, error->message);
  slot->lets_others_pass = self->failures >= FAILURES_BEFORE_PASSING;

  /* A call that timed out has already waited 25 seconds, and a hung server answers the next one as
   * soon as it is back. */
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    self->retry_delay = 0;
  self->retry_delay = relay_notifier_next_delay (self->retry_delay);
  self->retry_at = now (self) + self->retry_delay;
}

static void
note_failure (RelayQueue *self, Slot *slot, const GError *error)
{
  RelayNotification *notification = slot->notification;
  g_autofree char *name = g_dbus_error_get_remote_error (error);

  slot->is_twin = g_strcmp0 (name, TWIN_ERROR) == 0;
  if (slot->is_twin) {
    self->twin_delay = relay_notifier_next_delay (self->twin_delay);
    self->twin_at = now (self) + self->twin_delay;
  } else {
    back_off (self, slot, error);
  }

  for (guint i = 0; i < self->slots->len; i++) {
    const Slot *prepared = self->slots->pdata[i];

    if (relay_draft_get_content (prepared->draft) != NULL)
      relay_tray_clear_crashes (self->tray, prepared->notification);
  }

  /* The next attempt has the count as it is then. */
  if (is_new_summary (notification)) {
    if (slot->is_twin)
      self->summary_at = self->twin_at;
    relay_tray_remove (self->tray, notification);
  }
}

void
relay_queue_end_post (RelayQueue *self, RelayNotification *notification, RelayContent *content,
                      const RelayPostResult *result)
{
  g_autoptr (RelayNotification) posted = relay_notification_ref (notification);
  Slot *slot = find_slot (self, posted);

  /* It has no slot if it left the screen while it was being restored. */
  if (slot != NULL && result->error == NULL && !result->forbidden)
    note_success (self, slot);
  relay_tray_end_post (self->tray, posted, content, result);
  if (result->forbidden)
    refuse (self, posted, "not-permitted");
  else if (slot != NULL && result->error != NULL)
    note_failure (self, slot, result->error);
  prune_slots (self);
}

void
relay_queue_withdraw (RelayQueue *self, const RelayMatch *match)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];
    const RelayNotificationRecord *record = &item->record;

    if (match == NULL || relay_match_fits (match, record->topic, record->tag, record->message_id))
      drop (self, item, "withdrawn");
  }
  uncount_matching (self, match);
  prune_slots (self);
  if (match == NULL)
    relay_image_cache_erase (self->app);
  relay_notifier_queue_reconcile (self->context);
}

void
relay_queue_clear_messages (RelayQueue *self)
{
  relay_tray_withdraw_kind (self->tray, RELAY_NOTIFICATION_MESSAGE, NULL);
  relay_tray_withdraw_kind (self->tray, RELAY_NOTIFICATION_SUMMARY, NULL);
  uncount_matching (self, NULL);
  prune_slots (self);
  relay_image_cache_erase (self->app);
}

void
relay_queue_drop_waiting (RelayQueue *self, const char *fate)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];

    if (item->record.state == RELAY_NOTIFICATION_WAITING &&
        item->record.kind != RELAY_NOTIFICATION_NOTICE)
      drop (self, item, fate);
  }
  drop_unshown_counts (self, RELAY_NEVER);
  prune_slots (self);
}

gboolean
relay_queue_is_dirty (const RelayQueue *self)
{
  return self->counts_dirty || relay_tray_is_dirty (self->tray);
}

void
relay_queue_write (RelayQueue *self)
{
  GHashTableIter iter;
  Count *count;

  relay_tray_write (self->tray);
  g_hash_table_iter_init (&iter, self->counts);
  while (self->counts_dirty && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->dirty)
      relay_store_save_topic_count (self->context->store, self->app, &count->stored);
  }
}

void
relay_queue_end_write (RelayQueue *self, gboolean stored)
{
  GHashTableIter iter;
  Count *count;

  relay_tray_end_write (self->tray, stored);
  g_hash_table_iter_init (&iter, self->counts);
  while (self->counts_dirty && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (!stored)
      lower (self, count, count->in_batch);
    count->in_batch = 0;
    count->dirty = count->dirty && !stored;
    if (stored && count->stored.count == 0)
      g_hash_table_iter_remove (&iter);
  }
  self->counts_dirty = self->counts_dirty && !stored;
}

void
relay_queue_retry_now (RelayQueue *self)
{
  for (guint i = 0; i < self->slots->len; i++)
    ((Slot *) self->slots->pdata[i])->lets_others_pass = FALSE;
  self->failures = 0;
  self->retry_delay = self->retry_at = 0;
}

RelayQueue *
relay_queue_new (const RelayNotifierContext *context, const char *app, RelayTray *tray,
                 RelayFindAppFunc find_app, gpointer user_data)
{
  RelayQueue *self = g_new (RelayQueue, 1);

  *self = (RelayQueue){context, app, tray, find_app, user_data};
  relay_date_is_settled (&self->date_watch, context->clock);
  self->slots = g_ptr_array_new_with_free_func (slot_free);
  self->counts = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, count_free);
  self->remembered = g_ptr_array_new_with_free_func (remembered_free);
  return self;
}

void
relay_queue_free (RelayQueue *self)
{
  while (self->slots->len > 0)
    g_ptr_array_remove_index (self->slots, self->slots->len - 1);
  g_ptr_array_unref (self->slots);
  g_ptr_array_unref (self->remembered);
  g_hash_table_unref (self->counts);
  g_free (self);
}
