/* Chooses among an app's waiting notifications. Each gets a slot of its own while the rate limit
 * has room, and is counted in the summary when it has none. */
#include "notifications/queue.h"

#include "notifications/draft.h"
#include "notifications/rate-limit.h"

/* After this many failures in a row, the cause may be the notification rather than the server. */
#define FAILURES_BEFORE_PASSING 6
/* Plasma's answer to one that reads the same as the last, within a second. */
#define TWIN_ERROR "org.freedesktop.Notifications.Error.ExcessNotificationGeneration"

/* For a notification that will be posted by itself. */
typedef struct {
  RelayNotification *notification; /* (owned) */
  RelayDraft *draft;               /* (owned) */
  RelayRateLimit *limit;           /* (nullable) */
  gboolean is_twin;
  gboolean lets_others_pass;
} Slot;

struct RelayQueue {
  const RelayNotifierContext *context;
  RelayAppSettings *settings;
  RelayTray *tray;
  RelaySummary *summary;
  GPtrArray *slots; /* (owned): Slot */

  RelayRateLimit ordinary;
  /* For when that is used up. */
  RelayRateLimit extra;   /* critical ones, and RELAY_REPLACES_SHOWN */
  RelayRateLimit unshown; /* RELAY_REPLACES_UNSHOWN */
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
    relay_rate_limit_release (slot->limit);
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
add_slot (RelayQueue *self, RelayNotification *notification, RelayRateLimit *limit, gboolean quiet)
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

  draft = relay_draft_new (self->context, self->settings->app, info, notification, quiet);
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
    relay_rate_limit_reserve (limit);
  g_ptr_array_add (self->slots, slot);
  return slot;
}

/* Returns NULL for one that has to wait, or is counted. That is put off until the summary is due,
 * so that a flood costs no commit for each message. */
static Slot *
give_slot (RelayQueue *self, RelayNotification *notification, gint64 *wake_at)
{
  const RelayNotificationRecord *record = &notification->record;
  gint64 ordinary_at = relay_rate_limit_get_free_time (&self->ordinary);
  gint64 extra_at = relay_rate_limit_get_free_time (&self->extra);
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
      relay_rate_limit_get_free_time (&self->unshown) <= now (self))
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
    relay_rate_limit_spend (slot->limit, now (self));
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
