/* Stands between the apps' trays and the notification server.
 *
 * The apps take turns, one post at a time. Nothing is posted until a server has said who it is.
 * What it then reports is looked up by its place: a click or a press goes to the responder, and the
 * notification is closed and forgotten, so that a report that comes twice counts once.
 *
 * A notification is restored, which is to post it again quietly, where the server has dropped it or
 * its actions although the person has not read it. */
#include "notifications/poster.h"

#include "notifications/launcher.h"

/* At exit, a server that is well gets this long to answer, or the next run would post again. */
#define LAST_ANSWER_TIMEOUT (250 * G_TIME_SPAN_MILLISECOND)
/* And this long to take the buttons off the notifications that have a reply field. */
#define LAST_POSTS_TIMEOUT G_TIME_SPAN_SECOND
/* A little less than Plasma shows a popup by default. */
#define POPUP_TIME (4 * G_TIME_SPAN_SECOND)

struct RelayPoster {
  const RelayNotifierContext *context;
  RelayResponder *responder;
  RelayServer *server; /* (owned) */
  gboolean last_post_worked;
  gboolean has_taken_over; /* what an earlier run left on screen */
  GQueue apps;             /* RelayAppPolicy; the one that posted last is at the back */

  /* All NULL between posts. */
  RelayNotification *notification; /* (owned) */
  RelayContent *content;           /* (owned) */
  RelayAppPolicy *app;             /* may be freed once the notification is GONE */
};

static gboolean
has_quirk (const RelayPoster *self, RelayServerQuirks quirks)
{
  return (relay_server_get_quirks (self->server) & quirks) != 0;
}

static void
on_posted (const RelayPostResult *result, gpointer user_data)
{
  RelayPoster *self = user_data;
  g_autoptr (RelayNotification) notification = g_steal_pointer (&self->notification);
  g_autoptr (RelayContent) content = g_steal_pointer (&self->content);
  RelayAppPolicy *app = g_steal_pointer (&self->app);

  self->last_post_worked = result->place.id != 0;
  if (notification == NULL)
    return;
  if (notification->record.state != RELAY_NOTIFICATION_GONE)
    relay_queue_end_post (relay_app_policy_get_queue (app), notification, content, result);
  else if (result->place.id != 0)
    relay_server_close (self->context->bus, &result->place);
  relay_notifier_queue_reconcile (self->context);
}

/* News must pop up, which a replacement in Plasma's history does not. So once its popup may be
 * gone, a new one is posted, and the tray closes the old. A critical popup never times out. */
static const RelayPlace *
choose_place (const RelayPoster *self, RelayTray *tray, const RelayNotification *notification,
              const RelayContent *content)
{
  const RelayNotification *old =
      notification->record.state == RELAY_NOTIFICATION_RESTORING
          ? notification
          : relay_tray_find_replaced (tray, &notification->record, RELAY_NOTIFICATION_SHOWN);

  if (old == NULL)
    return NULL;
  if (content->quiet || !has_quirk (self, RELAY_SERVER_HAS_HISTORY) ||
      (old->record.critical && notification->record.critical && !old->timed_out) ||
      (old->since != 0 && relay_notifier_now (self->context) - old->since <= POPUP_TIME))
    return &old->record.place;
  return NULL;
}

static void
start_post (RelayPoster *self, RelayAppPolicy *app, RelayNotification *notification,
            RelayContent *content)
{
  RelayTray *tray = relay_app_policy_get_tray (app);

  self->app = app;
  self->notification = relay_notification_ref (notification);
  self->content = relay_content_ref (content);
  relay_server_post (self->server, &(RelayPostRequest){
                                       .content = content,
                                       .replaces = choose_place (self, tray, notification, content),
                                       .never_expires = notification->timed_out,
                                       .cancellable = relay_tray_begin_post (tray, notification),
                                   });
}

static gboolean
expects_reports (const RelayPoster *self, const RelayAppPolicy *app)
{
  const RelayTray *tray = relay_app_policy_get_tray (app);

  return relay_tray_count (tray, RELAY_NOTIFICATION_SHOWN) > 0 ||
         relay_tray_count (tray, RELAY_NOTIFICATION_CLOSED) > 0 ||
         (relay_tray_count (tray, RELAY_NOTIFICATION_EXPIRED) > 0 && !self->has_taken_over) ||
         relay_queue_has_work (relay_app_policy_get_queue (app));
}

void
relay_poster_reconcile (RelayPoster *self, gint64 *wake_at)
{
  RelayServerState state = relay_server_get_state (self->server);
  gboolean listens = FALSE;

  for (guint left = self->apps.length; left > 0 && self->notification == NULL; left--) {
    RelayAppPolicy *app = self->apps.head->data;
    RelayQueue *queue = relay_app_policy_get_queue (app);
    RelayContent *content = NULL;
    RelayNotification *next = NULL;

    g_queue_push_tail_link (&self->apps, g_queue_pop_head_link (&self->apps));
    if (state == RELAY_SERVER_READY)
      next = relay_queue_next (queue, &content, wake_at);
    else if (state == RELAY_SERVER_ABSENT && relay_queue_wait_for_server (queue, wake_at))
      relay_server_summon (self->server, wake_at);
    if (next != NULL)
      start_post (self, app, next, content);
  }

  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    relay_tray_close_due (relay_app_policy_get_tray (link->data), wake_at);
    listens = listens || expects_reports (self, link->data);
  }
  if (!listens)
    self->has_taken_over = TRUE;
  relay_server_set_listening (self->server, listens || self->notification != NULL);
}

/* There is no asking whether the person dismissed one while the daemon was away, so it restores
 * only what the server has dropped or disabled, and what would send a typed reply to the former
 * connection. Both shells do that only to an app with a desktop file. */
static gboolean
is_lost_with_its_poster (const RelayPoster *self, const RelayAppPolicy *app,
                         const RelayNotification *item)
{
  g_autoptr (RelayDesktopFile) file = NULL;

  if (has_quirk (self, RELAY_SERVER_HAS_HISTORY) && relay_buttons_have_reply (item->record.buttons))
    return TRUE;
  if (has_quirk (self, RELAY_SERVER_RESTORES))
    file = relay_desktop_file_find (relay_app_policy_get_app (app));
  return file != NULL;
}

static gboolean
is_unread (const RelayNotification *item)
{
  return (item->record.state == RELAY_NOTIFICATION_SHOWN ||
          item->record.state == RELAY_NOTIFICATION_RESTORING) &&
         item->record.kind != RELAY_NOTIFICATION_SIGN_IN;
}

/* The ids of a server that has gone mean nothing to the next. What was unread there is kept until
 * the next has come, and goes on to that if it can take it without a popup. */
static void
take_over (RelayPoster *self, const RelayAppPolicy *app, const char *server)
{
  RelayTray *tray = relay_app_policy_get_tray (app);
  const GPtrArray *items = relay_tray_get_items (tray);

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];

    if (item->record.state == RELAY_NOTIFICATION_WAITING)
      continue;
    if (g_strcmp0 (item->record.place.server, server) == 0) {
      if (!self->has_taken_over && item->inherited &&
          item->record.state == RELAY_NOTIFICATION_SHOWN &&
          is_lost_with_its_poster (self, app, item))
        relay_tray_set_state (tray, item, RELAY_NOTIFICATION_RESTORING);
    } else if (is_unread (item) && server == NULL) {
      relay_tray_forget_place (tray, item);
    } else if (is_unread (item) && has_quirk (self, RELAY_SERVER_HAS_QUIET_URGENCY)) {
      relay_tray_set_state (tray, item, RELAY_NOTIFICATION_RESTORING);
    } else {
      relay_tray_remove (tray, item);
    }
  }
}

static void
on_server_changed (const char *server, gpointer user_data)
{
  RelayPoster *self = user_data;

  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    take_over (self, link->data, server);
    if (server != NULL)
      relay_queue_retry_now (relay_app_policy_get_queue (link->data));
  }
  self->has_taken_over = TRUE;
  relay_notifier_queue_reconcile (self->context);
}

/* `button` is NULL for a click. The app may have signed out when this returns. */
static void
take_action (RelayPoster *self, RelayAppPolicy *app, RelayNotification *item,
             const RelayButton *button, const RelayReport *report)
{
  const RelayNotifierContext *context = self->context;
  g_autofree char *name = g_strdup (relay_app_policy_get_app (app));
  gboolean is_message = item->record.kind == RELAY_NOTIFICATION_MESSAGE;
  gboolean signs_out = !is_message && button != NULL && !button->present;
  gboolean unlocks =
      !is_message && button == NULL && g_strcmp0 (item->record.tag, RELAY_KEYRING_NOTICE) == 0;
  /* Where the server asked for no text, the app has to. */
  gboolean presents = button == NULL || button->present || (button->reply && report->reply == NULL);
  RelayResponse response = {
      .app = name,
      .notification = item->record.id,
      .token = report->token,
      .present = presents && !unlocks,
      .to_close = item->record.state != RELAY_NOTIFICATION_CLOSED ? &report->place : NULL,
  };

  if (is_message && button != NULL) {
    response.interaction = (RelayInteraction){.action = button->id, .reply = report->reply};
    response.present = presents && !relay_app_is_command (name);
  } else {
    response.interaction.opened = item->record.report_opened;
  }
  if (item->record.kind == RELAY_NOTIFICATION_SIGN_IN)
    relay_app_policy_note_sign_in_seen (app);
  relay_responder_take (self->responder, &response);
  relay_tray_remove_answered (relay_app_policy_get_tray (app), item,
                              response.interaction.action != NULL);

  if (unlocks && context->listener != NULL)
    context->listener->unlock_requested (context->listener_data);
  if (signs_out && context->listener != NULL)
    context->listener->sign_out_requested (name, context->listener_data);
}

static void
take_closure (RelayPoster *self, RelayAppPolicy *app, RelayNotification *item,
              RelayCloseReason reason)
{
  RelayTray *tray = relay_app_policy_get_tray (app);
  gboolean asks_to_sign_in = item->record.kind == RELAY_NOTIFICATION_SIGN_IN;
  gboolean expired = reason == RELAY_CLOSE_EXPIRED;

  if (asks_to_sign_in && reason == RELAY_CLOSE_DISMISSED)
    relay_app_policy_note_sign_in_seen (app);
  /* Plasma ends the actions of one that never had a popup of its own after three minutes. */
  if (expired && !item->timed_out && has_quirk (self, RELAY_SERVER_HAS_HISTORY) &&
      has_quirk (self, RELAY_SERVER_RESTORES))
    relay_tray_restore_timed_out (tray, item);
  else if (expired && (asks_to_sign_in || has_quirk (self, RELAY_SERVER_KEEPS_EXPIRED)))
    relay_tray_set_state (tray, item, RELAY_NOTIFICATION_EXPIRED);
  else
    relay_tray_mark_closed (tray, item);
}

/* Returns whether the report is about that notification. One that was replaced in place shares its
 * place with its successor for a moment, and takes the presses on buttons that only it had. */
static gboolean
take_report (RelayPoster *self, RelayAppPolicy *app, RelayNotification *item,
             const RelayReport *report)
{
  gboolean is_closed = item->record.state == RELAY_NOTIFICATION_CLOSED;
  RelayButton button;

  if (!relay_place_equal (&item->record.place, &report->place))
    return FALSE;
  if (report->key == NULL && !is_closed)
    take_closure (self, app, item, report->reason);
  else if (g_strcmp0 (report->key, RELAY_CLICK_KEY) == 0 && !is_closed)
    take_action (self, app, item, NULL, report);
  else if (report->key != NULL && relay_buttons_find (item->record.buttons, report->key, &button))
    take_action (self, app, item, &button, report);
  else
    return FALSE;
  return TRUE;
}

static gboolean
on_reported (const RelayReport *report, gpointer user_data)
{
  RelayPoster *self = user_data;

  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    const GPtrArray *items = relay_tray_get_items (relay_app_policy_get_tray (link->data));

    for (guint i = items->len; i-- > 0;) {
      if (take_report (self, link->data, items->pdata[i], report)) {
        relay_notifier_queue_reconcile (self->context);
        return TRUE;
      }
    }
  }
  return FALSE;
}

static gboolean
needs_daemon (const RelayPoster *self, const RelayAppPolicy *app)
{
  const GPtrArray *items = relay_tray_get_items (relay_app_policy_get_tray (app));
  gboolean all_do = !self->has_taken_over || has_quirk (self, RELAY_SERVER_NEEDS_POSTER);

  for (guint i = 0; i < items->len; i++) {
    const RelayNotificationRecord *record = &((RelayNotification *) items->pdata[i])->record;

    if (record->state == RELAY_NOTIFICATION_SHOWN && *record->place.server != '\0' &&
        (all_do || record->buttons != NULL))
      return TRUE;
  }
  return relay_queue_has_work (relay_app_policy_get_queue (app));
}

gboolean
relay_poster_is_busy (const RelayPoster *self)
{
  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    if (needs_daemon (self, link->data))
      return TRUE;
  }
  return self->notification != NULL;
}

gboolean
relay_poster_is_posting (const RelayPoster *self)
{
  return self->notification != NULL;
}

void
relay_poster_add_app (RelayPoster *self, RelayAppPolicy *app)
{
  g_queue_push_tail (&self->apps, app);
}

void
relay_poster_remove_app (RelayPoster *self, RelayAppPolicy *app)
{
  g_queue_remove (&self->apps, app);
}

RelayPoster *
relay_poster_new (const RelayNotifierContext *context, RelayResponder *responder)
{
  static const RelayServerEvents events = {on_server_changed, on_posted, on_reported};
  RelayPoster *self = g_new0 (RelayPoster, 1);

  self->context = context;
  self->responder = responder;
  self->server = relay_server_new (context, &events, self);
  return self;
}

/* Nobody would hear of a reply that is typed while no daemon runs. So the notification loses its
 * buttons, or is closed if the server is too slow for that, and the next run restores it. */
static void
remove_reply_field (RelayPoster *self, RelayTray *tray, RelayNotification *item, gint64 deadline)
{
  gboolean replaced = FALSE;

  if (relay_server_wait_for_post (self->server, 0) &&
      item->record.state == RELAY_NOTIFICATION_SHOWN && g_get_monotonic_time () < deadline) {
    g_clear_pointer (&item->content->buttons, g_variant_unref);
    item->content->quiet = TRUE;
    relay_server_post (self->server,
                       &(RelayPostRequest){item->content, &item->record.place, item->timed_out});
    replaced = relay_server_wait_for_post (self->server, deadline - g_get_monotonic_time ()) &&
               self->last_post_worked;
  }
  if (item->record.state != RELAY_NOTIFICATION_SHOWN)
    return;
  if (!replaced)
    relay_server_close (self->context->bus, &item->record.place);
  relay_tray_set_state (tray, item, RELAY_NOTIFICATION_RESTORING);
}

void
relay_poster_free (RelayPoster *self)
{
  gint64 deadline = g_get_monotonic_time () + LAST_POSTS_TIMEOUT;

  relay_server_wait_for_post (self->server, LAST_ANSWER_TIMEOUT);
  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    RelayTray *tray = relay_app_policy_get_tray (link->data);
    g_autoptr (GPtrArray) items = relay_tray_dup_items (tray);

    /* The next run knows nothing of these. */
    relay_tray_withdraw_kind (tray, RELAY_NOTIFICATION_NOTICE, NULL);
    for (guint i = 0; i < items->len; i++) {
      RelayNotification *item = items->pdata[i];

      if (item->has_reply_field && item->record.state == RELAY_NOTIFICATION_SHOWN)
        remove_reply_field (self, tray, item, deadline);
      if (relay_notification_is_pending (item))
        relay_tray_clear_crashes (tray, item);
    }
  }

  relay_server_free (self->server);
  g_clear_pointer (&self->notification, relay_notification_unref);
  g_clear_pointer (&self->content, relay_content_unref);
  g_queue_clear (&self->apps);
  g_free (self);
}
