/* Decides what each message does on the desktop. */
#include "notifications/app-policy.h"

#include "notifications/images.h"
#include "notifications/tray.h"

RelayAppPolicy *
relay_app_policy_new (const RelayNotifierContext *context, const char *app)
{
  RelayAppPolicy *self = g_new0 (RelayAppPolicy, 1);

  relay_app_settings_init (&self->settings, context, app);
  self->tray = relay_tray_new (context, self->settings.app);
  self->summary = relay_summary_new ();
  self->queue = relay_queue_new (&self->settings, self->tray, self->summary);
  self->focus = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->visible =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) relay_match_free);
  return self;
}

void
relay_app_policy_free (RelayAppPolicy *self)
{
  g_hash_table_unref (self->visible);
  g_hash_table_unref (self->focus);
  relay_queue_free (self->queue);
  relay_summary_free (self->summary);
  relay_tray_free (self->tray);
  relay_app_settings_clear (&self->settings);
  g_free (self);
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

/* A replacement of a shown one always has room, as at most one waits for each of those. */
static gboolean
has_room (const RelayAppPolicy *self, const RelayNotificationRecord *record)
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

/* Removes a waiting one with the record's tag, and returns what the record replaces. */
static RelayReplacement
replace_earlier (RelayAppPolicy *self, const RelayNotificationRecord *record)
{
  RelayNotification *waiting =
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_WAITING);
  gboolean was_waiting = waiting != NULL;
  gboolean was_shown = was_waiting && (waiting->posting != NULL ||
                                       waiting->record.replacement == RELAY_REPLACES_SHOWN);

  if (was_waiting && waiting->posting == NULL)
    relay_tray_remove (self->tray, waiting);
  if (was_shown ||
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_SHOWN) != NULL ||
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_EXPIRED) != NULL ||
      relay_tray_find_replaced (self->tray, record, RELAY_NOTIFICATION_RESTORING) != NULL)
    return RELAY_REPLACES_SHOWN;
  return was_waiting || relay_summary_has_tag (self->summary, record->tag) ? RELAY_REPLACES_UNSHOWN
                                                                           : RELAY_REPLACES_NOTHING;
}

static void
add_message (RelayAppPolicy *self, const RelayTopicOptions *options, const RelayArrival *arrival,
             RelayMessage **copy)
{
  g_autofree char *topic = relay_match_key_new (arrival->message->topic);
  g_autofree char *tag = relay_match_key_new (arrival->envelope.tag);
  RelayNotificationRecord record = {
      .created = arrival->message->received,
      .topic = topic,
      .tag = tag,
      .message_id = (char *) arrival->id,
      .fallback_title = options->title,
      .report_opened = (options->flags & RELAY_TOPIC_OPENED) != 0,
      .critical = arrival->envelope.critical,
  };

  if (tag != NULL)
    record.replacement = replace_earlier (self, &record);
  if (!has_room (self, &record)) {
    relay_summary_add (self->summary, topic, tag, record.created, TRUE);
    return;
  }

  if (*copy == NULL)
    *copy = relay_message_copy_new (arrival->message);
  (*copy)->shared = arrival->message->shared;
  relay_tray_add (self->tray, &record, *copy);
}

static void
withdraw_tag (RelayAppPolicy *self, const char *tag)
{
  g_autoptr (RelayMatch) match = relay_match_new ();

  relay_match_add (match, RELAY_MATCH_TAG, tag);
  relay_app_policy_withdraw (self, match);
}

/* Spares a burst for a muted or focused app the parsing of each message. */
static gboolean
may_have_badge (const RelayMessage *message)
{
  return message->payload_length > 0 &&
         memmem (message->payload, message->payload_length, "badge", strlen ("badge")) != NULL;
}

void
relay_app_policy_offer (RelayAppPolicy *self, gint64 inbox, const RelayTopicOptions *options,
                        RelayArrival *arrival, RelayMessage **copy)
{
  const RelayMessage *message = arrival->message;
  const AppwriteEnvelope *envelope = &arrival->envelope;
  gboolean notifies = (options->flags & RELAY_TOPIC_NOTIFY) != 0;
  gboolean withdraws = (options->flags & RELAY_TOPIC_SILENT_WITHDRAWS) != 0;
  gboolean shows = notifies && !relay_app_policy_is_focused (self) &&
                   !relay_app_settings_is_muted (&self->settings, message->received);

  if (!arrival->parsed) {
    if (!shows && !withdraws && !(notifies && may_have_badge (message)))
      return;
    g_clear_pointer (copy, relay_message_copy_unref);
    appwrite_envelope_parse (message->payload, message->payload_length, &arrival->envelope);
    arrival->parsed = TRUE;
  }

  if (notifies && envelope->has_badge)
    relay_app_settings_set_batch_badge (&self->settings, envelope->badge);
  if (!appwrite_envelope_is_visible (envelope)) {
    if (withdraws && envelope->tag != NULL)
      withdraw_tag (self, envelope->tag);
    return;
  }

  /* One that is visible counts as notified, or its copy on another topic would pop up. */
  if (shows &&
      (arrival->id == NULL || relay_store_note_notification (self->settings.context->store, inbox,
                                                             arrival->id, message)) &&
      !is_visible (self, arrival))
    add_message (self, options, arrival, copy);
}

void
relay_app_policy_add_alert (RelayAppPolicy *self, RelayNotificationKind kind)
{
  RelayNotificationRecord record = {.kind = kind,
                                    .created = relay_notifier_date (self->settings.context)};

  relay_tray_add (self->tray, &record, NULL);
  relay_notifier_queue_reconcile (self->settings.context);
}

void
relay_app_policy_withdraw_alert (RelayAppPolicy *self, RelayNotificationKind kind)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];

    if (item->record.kind == kind)
      relay_tray_withdraw (self->tray, item);
  }
  relay_notifier_queue_reconcile (self->settings.context);
}

void
relay_app_policy_withdraw (RelayAppPolicy *self, const RelayMatch *match)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];
    const RelayNotificationRecord *record = &item->record;

    if (match == NULL || relay_match_fits (match, record->topic, record->tag, record->message_id))
      relay_tray_withdraw (self->tray, item);
  }
  relay_summary_remove_topics (self->summary, match);
  relay_queue_prune (self->queue);
  if (match == NULL)
    relay_image_cache_erase (self->settings.app);
  relay_notifier_queue_reconcile (self->settings.context);
}

void
relay_app_policy_leave_account (RelayAppPolicy *self)
{
  const GPtrArray *items = relay_tray_get_items (self->tray);

  relay_app_policy_withdraw (self, NULL);
  while (items->len > 0)
    relay_tray_remove (self->tray, items->pdata[0]);
  relay_app_settings_leave_account (&self->settings);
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
  const RelayNotifierContext *context = self->settings.context;
  gboolean was_focused = relay_app_policy_is_focused (self);

  if (focused)
    g_hash_table_add (self->focus, g_strdup (caller));
  else
    g_hash_table_remove (self->focus, caller);
  if (was_focused != relay_app_policy_is_focused (self) && context->listener != NULL)
    context->listener->focus_changed (self->settings.app, context->listener_data);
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

gboolean
relay_app_policy_is_dirty (const RelayAppPolicy *self)
{
  return relay_tray_is_dirty (self->tray) || relay_summary_is_dirty (self->summary) ||
         relay_app_settings_is_dirty (&self->settings);
}

void
relay_app_policy_write (RelayAppPolicy *self)
{
  relay_tray_write (self->tray);
  relay_summary_write (self->summary, self->settings.context->store, self->settings.app);
  relay_app_settings_write (&self->settings);
}

void
relay_app_policy_end_write (RelayAppPolicy *self, gboolean stored)
{
  relay_tray_end_write (self->tray, stored);
  relay_summary_end_write (self->summary, stored);
  relay_app_settings_end_write (&self->settings, stored);
}
