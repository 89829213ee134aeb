/* Keeps the list of an app's notifications, and the store in step with it. */
#include "notifications/tray.h"

RelayMessage *
relay_message_copy_new (const RelayMessage *message)
{
  RelayMessage *copy = g_rc_box_new (RelayMessage);

  *copy = *message;
  copy->topic = g_strdup (message->topic);
  copy->payload = g_memdup2 (message->payload, message->payload_length);
  copy->content_type = g_strdup (message->content_type);
  if (copy->user_properties != NULL)
    g_variant_ref (copy->user_properties);
  return copy;
}

static RelayMessage *
message_copy_ref (RelayMessage *copy)
{
  return g_rc_box_acquire (copy);
}

static void
clear_copy (gpointer data)
{
  RelayMessage *copy = data;

  g_free ((gpointer) copy->topic);
  g_free ((gpointer) copy->payload);
  g_free ((gpointer) copy->content_type);
  g_clear_pointer (&copy->user_properties, g_variant_unref);
}

void
relay_message_copy_unref (RelayMessage *copy)
{
  g_rc_box_release_full (copy, clear_copy);
}

struct RelayTray {
  const RelayNotifierContext *context;
  const char *app;
  GPtrArray *items;                      /* (owned): RelayNotification */
  guint counts[RELAY_NOTIFICATION_GONE]; /* of the items in each state */
  GArray *removed;                       /* (owned): the ids that are still in the store */
  guint64 last_serial;
  gboolean dirty;
};

RelayNotification *
relay_notification_ref (RelayNotification *self)
{
  return g_rc_box_acquire (self);
}

static void
notification_clear (gpointer data)
{
  RelayNotification *self = data;

  g_free (self->record.topic);
  g_free (self->record.tag);
  g_free (self->record.message_id);
  g_free (self->record.fallback_title);
  g_free (self->record.place.server);
  g_free (self->record.image_path);
  g_clear_pointer (&self->record.buttons, g_variant_unref);
  g_clear_pointer (&self->unstored, relay_message_copy_unref);
  g_clear_pointer (&self->content, relay_content_unref);
  g_clear_object (&self->posting);
  g_free (self->title);
}

void
relay_notification_unref (RelayNotification *self)
{
  g_rc_box_release_full (self, notification_clear);
}

gboolean
relay_notification_is_pending (const RelayNotification *self)
{
  return self->record.state == RELAY_NOTIFICATION_WAITING ||
         self->record.state == RELAY_NOTIFICATION_RESTORING;
}

static gboolean
is_at_server (const RelayNotification *self)
{
  return self->record.state == RELAY_NOTIFICATION_SHOWN ||
         self->record.state == RELAY_NOTIFICATION_EXPIRED ||
         self->record.state == RELAY_NOTIFICATION_RESTORING;
}

static gboolean
replaces (const RelayNotificationRecord *record, const RelayNotificationRecord *other)
{
  if (record == other || record->kind != other->kind)
    return FALSE;
  return record->kind == RELAY_NOTIFICATION_SUMMARY || record->kind == RELAY_NOTIFICATION_SIGN_IN ||
         (record->tag != NULL && g_strcmp0 (record->tag, other->tag) == 0);
}

RelayTray *
relay_tray_new (const RelayNotifierContext *context, const char *app)
{
  RelayTray *self = g_new0 (RelayTray, 1);

  self->context = context;
  self->app = app;
  self->items = g_ptr_array_new_with_free_func ((GDestroyNotify) relay_notification_unref);
  self->removed = g_array_new (FALSE, FALSE, sizeof (gint64));
  return self;
}

void
relay_tray_free (RelayTray *self)
{
  g_ptr_array_unref (self->items);
  g_array_unref (self->removed);
  g_free (self);
}

const GPtrArray *
relay_tray_get_items (const RelayTray *self)
{
  return self->items;
}

static gpointer
ref_item (gconstpointer item, gpointer user_data)
{
  return relay_notification_ref ((RelayNotification *) item);
}

GPtrArray *
relay_tray_dup_items (const RelayTray *self)
{
  return g_ptr_array_copy (self->items, ref_item, NULL);
}

guint
relay_tray_count (const RelayTray *self, RelayNotificationState state)
{
  return self->counts[state];
}

RelayNotification *
relay_tray_find_replaced (const RelayTray *self, const RelayNotificationRecord *record,
                          RelayNotificationState state)
{
  for (guint i = self->counts[state] > 0 ? self->items->len : 0; i-- > 0;) {
    RelayNotification *item = self->items->pdata[i];

    if (item->record.state == state && replaces (record, &item->record))
      return item;
  }
  return NULL;
}

RelayNotification *
relay_tray_find_kind (const RelayTray *self, RelayNotificationKind kind)
{
  for (guint i = 0; i < self->items->len; i++) {
    if (((RelayNotification *) self->items->pdata[i])->record.kind == kind)
      return self->items->pdata[i];
  }
  return NULL;
}

static void
mark_dirty (RelayTray *self, RelayNotification *item)
{
  if (item->record.kind != RELAY_NOTIFICATION_NOTICE)
    self->dirty = item->dirty = TRUE;
}

guint64
relay_tray_take_serial (RelayTray *self)
{
  return ++self->last_serial;
}

static RelayNotification *
append (RelayTray *self, const RelayNotificationRecord *record, RelayNotificationState state)
{
  RelayNotification *item = g_rc_box_new0 (RelayNotification);

  item->record = *record;
  item->record.state = state;
  item->record.topic = relay_match_key_new (record->topic);
  item->record.tag = relay_match_key_new (record->tag);
  item->record.message_id = relay_match_key_new (record->message_id);
  item->record.fallback_title = g_strdup (record->fallback_title);
  item->record.place.server = g_strdup (record->place.server);
  item->record.image_path = g_strdup (record->image_path);
  if (record->buttons != NULL)
    g_variant_ref (record->buttons);
  item->keep_message = TRUE;
  item->serial = relay_tray_take_serial (self);

  self->counts[state]++;
  g_ptr_array_add (self->items, item);
  return item;
}

RelayNotification *
relay_tray_add (RelayTray *self, const RelayNotificationRecord *record, RelayMessage *message,
                const char *title)
{
  RelayNotification *item = append (self, record, RELAY_NOTIFICATION_WAITING);

  item->unstored = message != NULL ? message_copy_ref (message) : NULL;
  item->since = relay_notifier_now (self->context);
  item->title = g_strdup (title);
  /* A summary that waits is worked out from the counts, which are stored. */
  if (record->kind != RELAY_NOTIFICATION_SUMMARY)
    mark_dirty (self, item);
  return item;
}

void
relay_tray_add_notice (RelayTray *self, const char *key, RelayContent *content)
{
  RelayNotificationRecord record = {
      .kind = RELAY_NOTIFICATION_NOTICE,
      .created = relay_notifier_date (self->context),
      .tag = (char *) key,
  };

  relay_tray_withdraw_kind (self, RELAY_NOTIFICATION_NOTICE, key);
  relay_tray_add (self, &record, NULL, NULL)->content = content;
  relay_notifier_queue_reconcile (self->context);
}

void
relay_tray_load (RelayTray *self, const RelayNotificationRecord *record)
{
  gboolean has_place = record->place.server != NULL;
  RelayNotification *item;

  if (record->state == RELAY_NOTIFICATION_WAITING ||
      (has_place && (guint) record->state < RELAY_NOTIFICATION_CLOSED)) {
    item = append (self, record, record->state);
    item->inherited = item->stored = TRUE;
    return;
  }

  if (has_place && record->state == RELAY_NOTIFICATION_GONE)
    relay_server_close (self->context->bus, &record->place);
  g_array_append_val (self->removed, record->id);
  self->dirty = TRUE;
}

void
relay_tray_set_state (RelayTray *self, RelayNotification *notification,
                      RelayNotificationState state)
{
  self->counts[notification->record.state]--;
  self->counts[state]++;
  notification->record.state = state;
  if (state == RELAY_NOTIFICATION_RESTORING)
    notification->since = 0;
  mark_dirty (self, notification);
}

void
relay_tray_restore_timed_out (RelayTray *self, RelayNotification *notification)
{
  notification->timed_out = TRUE;
  relay_tray_set_state (self, notification, RELAY_NOTIFICATION_RESTORING);
}

void
relay_tray_forget_place (RelayTray *self, RelayNotification *notification)
{
  *notification->record.place.server = '\0';
  notification->has_reply_field = notification->timed_out = FALSE;
  relay_tray_set_state (self, notification, RELAY_NOTIFICATION_SHOWN);
}

void
relay_tray_remove (RelayTray *self, RelayNotification *notification)
{
  if (notification->record.state == RELAY_NOTIFICATION_GONE)
    return;
  if (notification->stored) {
    g_array_append_val (self->removed, notification->record.id);
    self->dirty = TRUE;
  }
  g_cancellable_cancel (notification->posting);
  self->counts[notification->record.state]--;
  notification->record.state = RELAY_NOTIFICATION_GONE;
  g_ptr_array_remove (self->items, notification);
}

void
relay_tray_remove_answered (RelayTray *self, RelayNotification *notification, gboolean keep_stored)
{
  for (guint i = self->items->len; i-- > 0;) {
    RelayNotification *item = self->items->pdata[i];

    if (item != notification &&
        relay_place_equal (&item->record.place, &notification->record.place))
      relay_tray_remove (self, item);
  }
  notification->stored = notification->stored && !keep_stored;
  relay_tray_remove (self, notification);
}

void
relay_tray_mark_closed (RelayTray *self, RelayNotification *notification)
{
  if (notification->record.state == RELAY_NOTIFICATION_SHOWN &&
      notification->record.buttons != NULL) {
    relay_tray_set_state (self, notification, RELAY_NOTIFICATION_CLOSED);
    notification->close_at = relay_notifier_now (self->context) + RELAY_LATE_PRESS_TIME;
  } else if (notification->record.state != RELAY_NOTIFICATION_CLOSED) {
    relay_tray_remove (self, notification);
  }
}

void
relay_tray_withdraw (RelayTray *self, RelayNotification *notification)
{
  if (is_at_server (notification))
    relay_server_close (self->context->bus, &notification->record.place);
  relay_tray_mark_closed (self, notification);
}

void
relay_tray_withdraw_kind (RelayTray *self, RelayNotificationKind kind, const char *tag)
{
  g_autofree char *key = relay_match_key_new (tag);

  for (guint i = self->items->len; i-- > 0;) {
    RelayNotification *item = self->items->pdata[i];

    if (item->record.kind != kind || (key != NULL && g_strcmp0 (key, item->record.tag) != 0))
      continue;
    if (is_at_server (item))
      relay_server_close (self->context->bus, &item->record.place);
    relay_tray_remove (self, item);
    relay_notifier_queue_reconcile (self->context);
  }
}

void
relay_tray_close_due (RelayTray *self, gint64 *wake_at)
{
  for (guint i = self->items->len; i-- > 0;) {
    RelayNotification *item = self->items->pdata[i];

    if (item->close_at == 0)
      continue;
    if (item->close_at > relay_notifier_now (self->context)) {
      *wake_at = MIN (*wake_at, item->close_at);
    } else if (item->record.state == RELAY_NOTIFICATION_CLOSED) {
      relay_tray_remove (self, item);
    } else {
      relay_tray_withdraw (self, item);
      *wake_at = 0;
    }
  }
}

void
relay_tray_clear_crashes (RelayTray *self, RelayNotification *notification)
{
  if (!notification->inherited)
    return;
  notification->inherited = FALSE;
  notification->record.crashes = 0;
  mark_dirty (self, notification);
}

GCancellable *
relay_tray_begin_post (RelayTray *self, RelayNotification *notification)
{
  notification->posting = g_cancellable_new ();
  return notification->posting;
}

/* Closes what `shown` replaces, and the oldest of too many: left open, that one could be neither
 * clicked nor withdrawn. */
static void
close_others (RelayTray *self, RelayNotification *shown)
{
  g_autoptr (GPtrArray) items = relay_tray_dup_items (self);
  guint kept = 1;

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];
    gboolean is_replaced = item->serial < shown->serial && replaces (&shown->record, &item->record);
    gboolean may_be_typed_in =
        item->has_reply_field && !item->timed_out && item->record.state == RELAY_NOTIFICATION_SHOWN;

    if (item == shown || !is_at_server (item))
      continue;
    if (relay_place_equal (&item->record.place, &shown->record.place)) {
      shown->since = item->since;
      relay_tray_mark_closed (self, item);
    } else if ((is_replaced && !may_be_typed_in) || ++kept > RELAY_MAX_SHOWN) {
      relay_tray_withdraw (self, item);
    } else if (is_replaced && item->close_at == 0) {
      item->close_at = relay_notifier_now (self->context) + RELAY_TYPING_TIME;
    }
  }
}

void
relay_tray_end_post (RelayTray *self, RelayNotification *notification, RelayContent *content,
                     const RelayPostResult *result)
{
  RelayNotificationRecord *record = &notification->record;

  g_clear_object (&notification->posting);
  if (result->error != NULL || result->forbidden)
    return;

  g_free (record->place.server);
  record->place = (RelayPlace){g_strdup (result->place.server), result->place.id};
  g_clear_pointer (&record->buttons, g_variant_unref);
  record->buttons = content->buttons != NULL ? g_variant_ref (content->buttons) : NULL;
  g_free (record->image_path);
  record->image_path = g_strdup (content->image_path);
  notification->keep_message =
      record->report_opened || record->buttons != NULL || (result->quirks & RELAY_SERVER_RESTORES);
  notification->has_reply_field = result->has_reply_field;
  if (result->has_reply_field) {
    g_clear_pointer (&notification->content, relay_content_unref);
    notification->content = relay_content_ref (content);
  }
  if (record->state == RELAY_NOTIFICATION_WAITING)
    notification->since = relay_notifier_now (self->context);
  relay_tray_clear_crashes (self, notification);
  relay_tray_set_state (self, notification, RELAY_NOTIFICATION_SHOWN);
  close_others (self, notification);

  /* Against the specification, some servers give this id. Nothing can be done with it. */
  if (record->place.id == 0)
    relay_tray_remove (self, notification);
}

gboolean
relay_tray_is_dirty (const RelayTray *self)
{
  return self->dirty;
}

void
relay_tray_write (RelayTray *self)
{
  RelayStore *store = self->context->store;

  for (guint i = 0; i < self->removed->len; i++)
    relay_store_remove_notification (store, g_array_index (self->removed, gint64, i));
  for (guint i = 0; self->dirty && i < self->items->len; i++) {
    RelayNotification *item = self->items->pdata[i];

    if (item->dirty && !item->stored)
      item->record.id =
          relay_store_add_notification (store, self->app, &item->record, item->unstored);
    if (item->dirty && (item->stored || item->record.state != RELAY_NOTIFICATION_WAITING))
      relay_store_update_notification (store, &item->record, item->keep_message);
  }
}

void
relay_tray_end_write (RelayTray *self, gboolean stored)
{
  for (guint i = self->dirty ? self->items->len : 0; i-- > 0;) {
    RelayNotification *item = self->items->pdata[i];

    if (stored && item->dirty) {
      item->stored = TRUE;
      item->dirty = FALSE;
      g_clear_pointer (&item->unstored, relay_message_copy_unref);
    } else if (item->unstored != NULL) {
      /* The broker was not told that its message arrived, and sends it again. */
      relay_tray_remove (self, item);
    }
  }
  if (stored) {
    g_array_set_size (self->removed, 0);
    self->dirty = FALSE;
  }
}
