/* Chooses among an app's waiting notifications. */
#include "notifications/queue.h"

#include "core/ports/clock.h"
#include "notifications/content.h"

#define RATE_LIMIT 5
#define RATE_WINDOW (10 * G_TIME_SPAN_SECOND)

typedef struct {
  gint64 free_at[RATE_LIMIT]; /* a ring: when each that was shown stops counting */
  guint oldest;
  guint reserved;
} RateLimit;

/* From when there is room for one more. RELAY_NEVER while all of it is reserved. */
static gint64
rate_limit_get_free_time (const RateLimit *self)
{
  if (self->reserved == RATE_LIMIT)
    return RELAY_NEVER;
  return self->free_at[(self->oldest + self->reserved) % RATE_LIMIT];
}

static void
rate_limit_reserve (RateLimit *self)
{
  self->reserved++;
}

static void
rate_limit_release (RateLimit *self)
{
  self->reserved--;
}

/* Counts a notification that was shown. Its reservation is still to be released. */
static void
rate_limit_spend (RateLimit *self, gint64 now)
{
  self->free_at[self->oldest] = now + RATE_WINDOW;
  self->oldest = (self->oldest + 1) % RATE_LIMIT;
}

/* A wildcard can bring any number of topics. Those past the limit are counted under "". */
#define MAX_TOPICS RELAY_MAX_MATCH_ITEMS
#define MAX_TAGS 64

typedef struct {
  RelayTopicCount stored; /* its topic is owned */
  guint64 in_batch;
  guint64 posting;
  gboolean dirty;
} Count;

typedef struct {
  char *tag;
  char *topic;
} CountedTag;

struct RelaySummary {
  GHashTable *counts; /* topic → Count (owned) */
  GQueue tags;        /* CountedTag (owned), oldest first */
  guint64 total;
  gboolean has_shown;
  gboolean dirty;
};

static void
count_free (gpointer data)
{
  Count *count = data;

  g_free ((char *) count->stored.topic);
  g_free (count);
}

static void
counted_tag_free (gpointer data)
{
  CountedTag *counted = data;

  g_free (counted->tag);
  g_free (counted->topic);
  g_free (counted);
}

RelaySummary *
relay_summary_new (void)
{
  RelaySummary *self = g_new0 (RelaySummary, 1);

  self->counts = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, count_free);
  return self;
}

void
relay_summary_free (RelaySummary *self)
{
  g_hash_table_unref (self->counts);
  g_queue_clear_full (&self->tags, counted_tag_free);
  g_free (self);
}

guint64
relay_summary_get_total (const RelaySummary *self)
{
  return self->total;
}

static Count *
ensure_count (RelaySummary *self, const char *topic)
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

static void
lower (RelaySummary *self, Count *count, guint64 amount)
{
  amount = MIN (amount, count->stored.count);
  if (amount == 0)
    return;

  self->total -= amount;
  count->stored.count -= amount;
  count->stored.shown = MIN (count->stored.shown, count->stored.count);
  count->posting = MIN (count->posting, count->stored.count);
  self->dirty = count->dirty = TRUE;
}

/* After a count is lowered by more than one, there is no telling whose tags it still includes. */
static void
forget_tags (RelaySummary *self, const Count *count)
{
  for (GList *link = self->tags.head, *next; link != NULL; link = next) {
    next = link->next;
    if (g_str_equal (((CountedTag *) link->data)->topic, count->stored.topic)) {
      counted_tag_free (link->data);
      g_queue_delete_link (&self->tags, link);
    }
  }
}

static void
lower_many (RelaySummary *self, Count *count, guint64 amount)
{
  if (amount > 0)
    forget_tags (self, count);
  lower (self, count, amount);
}

void
relay_summary_add (RelaySummary *self, const char *topic, const char *tag, gint64 date,
                   gboolean in_batch)
{
  CountedTag *counted;
  Count *count;

  if (tag != NULL && relay_summary_has_tag (self, tag))
    return;

  count = ensure_count (self, topic != NULL ? topic : "");
  self->total++;
  count->stored.count++;
  count->stored.updated = MAX (count->stored.updated, date);
  count->in_batch += in_batch ? 1 : 0;
  self->dirty = count->dirty = TRUE;
  if (tag == NULL)
    return;

  counted = g_new (CountedTag, 1);
  *counted = (CountedTag){g_strdup (tag), g_strdup (count->stored.topic)};
  g_queue_push_tail (&self->tags, counted);
  if (self->tags.length > MAX_TAGS)
    counted_tag_free (g_queue_pop_head (&self->tags));
}

static GList *
find_tag (const RelaySummary *self, const char *tag)
{
  GList *link = self->tags.head;

  while (link != NULL && !g_str_equal (((CountedTag *) link->data)->tag, tag))
    link = link->next;
  return link;
}

gboolean
relay_summary_has_tag (const RelaySummary *self, const char *tag)
{
  return find_tag (self, tag) != NULL;
}

void
relay_summary_remove_tag (RelaySummary *self, const char *tag)
{
  GList *link = find_tag (self, tag);

  if (link == NULL)
    return;
  lower (self, ensure_count (self, ((CountedTag *) link->data)->topic), 1);
  counted_tag_free (link->data);
  g_queue_delete_link (&self->tags, link);
}

void
relay_summary_remove_topics (RelaySummary *self, const RelayMatch *match)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (match == NULL || relay_match_fits (match, count->stored.topic, NULL, NULL))
      lower_many (self, count, count->stored.count);
  }
}

void
relay_summary_drop_unshown (RelaySummary *self, gint64 date)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->stored.updated < date)
      lower_many (self, count, count->stored.count - count->stored.shown);
  }
}

void
relay_summary_begin_post (RelaySummary *self)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count))
    count->posting = count->stored.count;
}

void
relay_summary_end_post (RelaySummary *self)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->stored.shown != count->posting)
      self->dirty = count->dirty = TRUE;
    count->stored.shown = count->posting;
  }
  self->has_shown = TRUE;
}

void
relay_summary_dismiss (RelaySummary *self)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (self->has_shown && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    lower_many (self, count, count->stored.shown);
    count->stored.shown = 0;
  }
  self->has_shown = FALSE;
}

void
relay_summary_load (RelaySummary *self, const RelayTopicCount *stored)
{
  Count *count = ensure_count (self, stored->topic);

  self->total += stored->count;
  count->stored.count += stored->count;
  count->stored.shown += MIN (stored->shown, stored->count);
  count->stored.updated = stored->updated;
  self->has_shown = TRUE;
}

gboolean
relay_summary_is_dirty (const RelaySummary *self)
{
  return self->dirty;
}

void
relay_summary_write (RelaySummary *self, RelayStore *store, const char *app)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (self->dirty && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->dirty)
      relay_store_save_topic_count (store, app, &count->stored);
  }
}

void
relay_summary_end_write (RelaySummary *self, gboolean stored)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (self->dirty && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (!stored)
      lower_many (self, count, count->in_batch);
    count->in_batch = 0;
    count->dirty = count->dirty && !stored;
    if (stored && count->stored.count == 0)
      g_hash_table_iter_remove (&iter);
  }
  self->dirty = self->dirty && !stored;
}

/* After this many failures in a row, the cause may be the notification rather than the server. */
#define FAILURES_BEFORE_PASSING 6
/* Plasma's answer to one that reads the same as the last, within a second. */
#define TWIN_ERROR "org.freedesktop.Notifications.Error.ExcessNotificationGeneration"

/* For a notification that will be posted by itself. */
typedef struct {
  RelayNotification *notification; /* (owned) */
  RelayDraft *draft;               /* (owned) */
  RateLimit *limit;                /* (nullable) */
  gboolean is_twin;
  gboolean lets_others_pass;
} Slot;

struct RelayQueue {
  const RelayNotifierContext *context;
  RelayAppSettings *settings;
  RelayTray *tray;
  RelaySummary *summary;
  GPtrArray *slots; /* (owned): Slot */

  RateLimit ordinary;
  /* For when that is used up. */
  RateLimit extra;   /* critical ones, and RELAY_REPLACES_SHOWN */
  RateLimit unshown; /* RELAY_REPLACES_UNSHOWN */
  gint64 summary_at;

  gboolean last_post_worked;
  guint failures;
  GTimeSpan retry_delay;
  gint64 retry_at;
  GTimeSpan twin_delay;
  gint64 twin_at;
};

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
    rate_limit_release (slot->limit);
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

static void
move_to_summary (RelayQueue *self, RelayNotification *notification)
{
  const RelayNotificationRecord *record = &notification->record;

  relay_summary_add (self->summary, record->topic, record->tag, record->created, FALSE);
  relay_tray_remove (self->tray, notification);
}

/* Returns NULL for one that cannot be posted, which is then GONE. */
static Slot *
add_slot (RelayQueue *self, RelayNotification *notification, RateLimit *limit, gboolean quiet)
{
  g_autoptr (GDesktopAppInfo) info = relay_app_settings_check_desktop_file (self->settings);
  RelayDraft *draft = NULL;
  Slot *slot;

  if (self->settings->uninstalled) {
    if (notification->record.state == RELAY_NOTIFICATION_RESTORING)
      relay_tray_withdraw (self->tray, notification);
    relay_summary_remove_topics (self->summary, NULL);
    relay_queue_drop_waiting (self);
    return NULL;
  }

  draft = relay_draft_new (self->context, self->settings->app, info, &notification->record,
                           notification->inherited, quiet);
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
    rate_limit_reserve (limit);
  g_ptr_array_add (self->slots, slot);
  return slot;
}

/* Returns NULL for one that has to wait, or is counted. That is put off until the summary is due,
 * so that a flood costs no commit for each message. */
static Slot *
give_slot (RelayQueue *self, RelayNotification *notification, gint64 *wake_at)
{
  const RelayNotificationRecord *record = &notification->record;
  gint64 ordinary_at = rate_limit_get_free_time (&self->ordinary);
  gint64 extra_at = rate_limit_get_free_time (&self->extra);
  gboolean replaces_shown = record->replacement == RELAY_REPLACES_SHOWN;

  if (record->state == RELAY_NOTIFICATION_RESTORING)
    return add_slot (self, notification, NULL, TRUE);
  if (record->kind != RELAY_NOTIFICATION_MESSAGE)
    return add_slot (self, notification, NULL, FALSE);
  if (ordinary_at <= now (self))
    return add_slot (self, notification, &self->ordinary, FALSE);
  if (extra_at <= now (self) && (record->critical || replaces_shown))
    return add_slot (self, notification, &self->extra, FALSE);
  if (record->replacement == RELAY_REPLACES_UNSHOWN &&
      rate_limit_get_free_time (&self->unshown) <= now (self))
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

  return relay_summary_get_total (self->summary) != (shown != NULL ? shown->record.count : 0);
}

static Slot *
update_summary (RelayQueue *self, gint64 *wake_at)
{
  RelayNotification *shown = find_shown_summary (self);
  RelayNotificationRecord record = {
      .kind = RELAY_NOTIFICATION_SUMMARY,
      .created = relay_notifier_date (self->context),
      .count = relay_summary_get_total (self->summary),
  };
  gboolean is_lower = shown != NULL && record.count < shown->record.count;

  if (shown != NULL && record.count == 0)
    relay_tray_withdraw (self->tray, shown);
  if (!summary_is_outdated (self) || !check_due (self, self->summary_at, wake_at))
    return NULL;

  relay_summary_begin_post (self->summary);
  return add_slot (self, relay_tray_add (self->tray, &record, NULL), NULL, is_lower);
}

/* Whether it is too old, or was replaced during a post of it that then failed. */
static gboolean
is_obsolete (const RelayQueue *self, const RelayNotification *notification)
{
  const RelayNotificationRecord *record = &notification->record;
  const RelayNotification *other;

  if (record->state != RELAY_NOTIFICATION_WAITING)
    return FALSE;
  other = relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_WAITING);
  return record->created < relay_notifier_date (self->context) - RELAY_WAITING_TIMEOUT ||
         (other != NULL && other->record.id > record->id);
}

static void
drop_obsolete (RelayQueue *self)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  for (guint i = items->len; i-- > 0;) {
    if (is_obsolete (self, items->pdata[i]))
      relay_tray_remove (self->tray, items->pdata[i]);
  }
  relay_queue_prune (self);

  if (find_shown_summary (self) == NULL)
    relay_summary_dismiss (self->summary);
  relay_summary_drop_unshown (self->summary,
                              relay_notifier_date (self->context) - RELAY_WAITING_TIMEOUT);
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

void
relay_queue_posted (RelayQueue *self, RelayNotification *notification, const RelayPosted *posted)
{
  Slot *slot = find_slot (self, notification);

  self->last_post_worked = TRUE;
  self->failures = 0;
  self->retry_delay = self->twin_delay = 0;
  if (is_new_summary (notification)) {
    relay_summary_end_post (self->summary);
    self->summary_at = now (self) + RELAY_SUMMARY_INTERVAL;
  }
  if (notification->record.tag != NULL)
    relay_summary_remove_tag (self->summary, notification->record.tag);
  if (slot->limit != NULL)
    rate_limit_spend (slot->limit, now (self));
  relay_tray_end_post (self->tray, notification, posted);
  g_ptr_array_remove (self->slots, slot);
}

static void
back_off (RelayQueue *self, Slot *slot, const GError *error)
{
  self->last_post_worked = FALSE;
  if (self->failures++ == 0)
    g_message ("Cannot show a notification of %s yet: %s", self->settings->app, error->message);
  slot->lets_others_pass = self->failures >= FAILURES_BEFORE_PASSING;

  /* A call that timed out has already waited 25 seconds, and a hung server answers the next one as
   * soon as it is back. */
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    self->retry_delay = 0;
  self->retry_delay = relay_notifier_next_delay (self->retry_delay);
  self->retry_at = now (self) + self->retry_delay;
}

void
relay_queue_failed (RelayQueue *self, RelayNotification *notification, const GError *error)
{
  Slot *slot = find_slot (self, notification);
  g_autofree char *name = g_dbus_error_get_remote_error (error);

  slot->is_twin = g_strcmp0 (name, TWIN_ERROR) == 0;
  if (slot->is_twin) {
    self->twin_delay = relay_notifier_next_delay (self->twin_delay);
    self->twin_at = now (self) + self->twin_delay;
  } else {
    back_off (self, slot, error);
  }

  relay_tray_end_post (self->tray, notification, NULL);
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
    relay_queue_prune (self);
  }
}

void
relay_queue_prune (RelayQueue *self)
{
  /* From the back, so that the end of one download does not start the next. */
  for (guint i = self->slots->len; i-- > 0;) {
    if (!relay_notification_is_pending (((Slot *) self->slots->pdata[i])->notification))
      g_ptr_array_remove_index (self->slots, i);
  }
}

void
relay_queue_drop_waiting (RelayQueue *self)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];

    if (item->record.state != RELAY_NOTIFICATION_WAITING)
      continue;
    /* The person has not seen it, and is to be asked when the app may notify again. */
    if (item->record.kind == RELAY_NOTIFICATION_SIGN_IN)
      relay_app_settings_set_asked_to_sign_in (self->settings, FALSE);
    relay_tray_remove (self->tray, item);
  }
  relay_summary_drop_unshown (self->summary, RELAY_NEVER);
  relay_queue_prune (self);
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
relay_queue_new (RelayAppSettings *settings, RelayTray *tray, RelaySummary *summary)
{
  RelayQueue *self = g_new0 (RelayQueue, 1);

  self->context = settings->context;
  self->settings = settings;
  self->tray = tray;
  self->summary = summary;
  self->slots = g_ptr_array_new_with_free_func (slot_free);
  return self;
}

void
relay_queue_free (RelayQueue *self)
{
  while (self->slots->len > 0)
    g_ptr_array_remove_index (self->slots, self->slots->len - 1);
  g_ptr_array_unref (self->slots);
  g_free (self);
}
