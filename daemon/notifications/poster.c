/* Stands between the apps' trays and the notification server. */
#include "notifications/poster.h"

#include "notifications/content.h"
#include "notifications/launcher.h"
#include "notifications/server.h"

/* At exit, a server that is well gets this long to answer, or the next run would post again. */
#define LAST_ANSWER_TIMEOUT (250 * G_TIME_SPAN_MILLISECOND)
/* A little less than Plasma shows a popup by default. */
#define POPUP_TIME (4 * G_TIME_SPAN_SECOND)
/* How long to believe that a popup is still up, when its end should be reported. */
#define MAX_POPUP_TIME (5 * G_TIME_SPAN_MINUTE)

struct RelayPoster {
  const RelayNotifierContext *context;
  RelayResponder *responder;
  RelayServer *server;      /* (owned) */
  RelayServerQuirks quirks; /* as last seen */
  gboolean has_taken_over;  /* what an earlier run left on screen */
  GQueue apps;              /* RelayAppPolicy; the one that posted last is at the back */

  /* All NULL between posts. */
  RelayPost *post;                 /* (owned) */
  RelayNotification *notification; /* (owned) */
  RelayContent *content;           /* (owned) */
  RelayAppPolicy *app;             /* may be freed once the notification is GONE */
};

static void
on_posted (const RelayPostResult *result, gpointer user_data)
{
  RelayPoster *self = user_data;
  g_autoptr (RelayNotification) notification = g_steal_pointer (&self->notification);
  g_autoptr (RelayContent) content = g_steal_pointer (&self->content);
  RelayPosted posted = {
      .place = &result->place,
      .buttons = content->buttons,
      .image_path = content->image_path,
      .may_be_restored = (result->quirks & RELAY_SERVER_DROPS_WITH_POSTER) != 0,
  };

  if (result->error == NULL)
    self->quirks = result->quirks;
  if (notification->record.state == RELAY_NOTIFICATION_GONE) {
    if (result->error == NULL)
      relay_server_close (self->context->bus, &result->place);
  } else if (result->error != NULL) {
    relay_queue_failed (self->app->queue, notification, result->error);
  } else {
    relay_queue_posted (self->app->queue, notification, &posted);
  }

  self->app = NULL;
  g_clear_pointer (&self->post, relay_post_free);
  relay_server_release (self->server);
  relay_notifier_queue_reconcile (self->context);
}

static gboolean
is_old (const RelayPoster *self, const RelayNotification *shown)
{
  gboolean awaits_expiry = relay_post_awaits_expiry (self->quirks, shown->record.buttons);

  return shown->since == 0 || relay_notifier_now (self->context) - shown->since >
                                  (awaits_expiry ? MAX_POPUP_TIME : POPUP_TIME);
}

static void
start_post (RelayPoster *self, RelayAppPolicy *app, RelayNotification *notification,
            RelayContent *content)
{
  const RelayNotification *replaced =
      notification->record.state == RELAY_NOTIFICATION_RESTORING
          ? notification
          : relay_tray_find_replaced (app->tray, &notification->record, RELAY_NOTIFICATION_SHOWN);
  RelayPostRequest request = {
      .content = content,
      .cancellable = relay_tray_begin_post (app->tray, notification),
  };

  if (replaced != NULL) {
    request.replaces = &replaced->record.place;
    request.replaced_is_old = is_old (self, replaced);
  }
  self->app = app;
  self->notification = relay_notification_ref (notification);
  self->content = relay_content_ref (content);
  relay_server_set_listening (self->server, TRUE);
  relay_server_hold (self->server, request.replaces);
  self->post = relay_post_start (self->context->bus, &request, on_posted, self);
}

static gboolean
expects_reports (const RelayAppPolicy *app)
{
  return relay_tray_count (app->tray, RELAY_NOTIFICATION_SHOWN) > 0 ||
         relay_tray_count (app->tray, RELAY_NOTIFICATION_CLOSED) > 0 ||
         relay_queue_has_work (app->queue);
}

void
relay_poster_reconcile (RelayPoster *self, gint64 *wake_at)
{
  gboolean listens = FALSE;

  for (guint left = self->apps.length; left > 0 && self->post == NULL; left--) {
    RelayAppPolicy *app = self->apps.head->data;
    RelayContent *content = NULL;
    RelayNotification *next = relay_queue_next (app->queue, &content, wake_at);

    g_queue_push_tail_link (&self->apps, g_queue_pop_head_link (&self->apps));
    if (next != NULL)
      start_post (self, app, next, content);
  }

  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    const RelayAppPolicy *app = link->data;
    gint64 next_removal = relay_tray_remove_closed (app->tray);

    *wake_at = MIN (*wake_at, next_removal);
    listens = listens || expects_reports (app);
  }
  if (!listens)
    self->has_taken_over = TRUE;
  relay_server_set_listening (self->server, listens || self->post != NULL);
}

/* Returns whether some that an earlier run posted are left. */
static gboolean
forget_other_servers (RelayTray *tray, const char *server)
{
  const GPtrArray *items = relay_tray_get_items (tray);
  gboolean has_inherited = FALSE;

  for (guint i = items->len; i-- > 0;) {
    RelayNotification *item = items->pdata[i];

    if (item->record.state == RELAY_NOTIFICATION_WAITING)
      continue;
    if (g_strcmp0 (item->record.place.server, server) == 0)
      has_inherited = has_inherited || item->inherited;
    else
      relay_tray_remove (tray, item);
  }
  return has_inherited;
}

static void
on_server_changed (const char *server, gpointer user_data)
{
  RelayPoster *self = user_data;
  gboolean has_inherited = FALSE;

  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    const RelayAppPolicy *app = link->data;

    has_inherited = forget_other_servers (app->tray, server) || has_inherited;
    /* A server that our own call started is no news, and may crash each time. */
    if (server != NULL && self->post == NULL)
      relay_queue_retry_now (app->queue);
  }
  if (has_inherited && !self->has_taken_over)
    relay_server_identify (self->server, server);
  else
    self->has_taken_over = TRUE;
  relay_notifier_queue_reconcile (self->context);
}

/* There is no asking whether the person dismissed one while the daemon was away, so it posts again
 * only what the server has dropped, and what would send a typed reply to the former connection. */
static void
restore (const RelayAppPolicy *app, RelayServerQuirks quirks)
{
  const GPtrArray *items = relay_tray_get_items (app->tray);
  g_autoptr (GDesktopAppInfo) info = NULL;

  if (items->len > 0 && (quirks & RELAY_SERVER_DROPS_WITH_POSTER))
    info = relay_app_load_desktop_file (app->settings.app);
  for (guint i = 0; i < items->len; i++) {
    RelayNotification *item = items->pdata[i];

    if (item->inherited && item->record.state == RELAY_NOTIFICATION_SHOWN &&
        (info != NULL || ((quirks & RELAY_SERVER_NEEDS_RESIDENT) &&
                          relay_buttons_have_reply (item->record.buttons))))
      relay_tray_set_state (app->tray, item, RELAY_NOTIFICATION_RESTORING);
  }
}

static void
on_server_identified (const char *server, RelayServerQuirks quirks, gpointer user_data)
{
  RelayPoster *self = user_data;

  self->quirks |= quirks;
  self->has_taken_over = TRUE;
  for (GList *link = self->apps.head; link != NULL; link = link->next)
    restore (link->data, quirks);
  relay_notifier_queue_reconcile (self->context);
}

static void
take_click (RelayPoster *self, const RelayAppPolicy *app, RelayNotification *item,
            const RelayReport *report)
{
  const RelayNotifierContext *context = self->context;
  gboolean unlocks = item->record.kind == RELAY_NOTIFICATION_KEYRING;
  RelayResponse response = {
      .app = app->settings.app,
      .notification = &item->record,
      .interaction.opened = item->record.report_opened,
      .token = report->token,
      .present = !unlocks,
      .close = unlocks || (self->quirks & RELAY_SERVER_NEEDS_RESIDENT),
  };

  relay_responder_take (self->responder, &response);
  if (response.close)
    relay_tray_remove (app->tray, item);
  if (unlocks && context->listener != NULL)
    context->listener->unlock_requested (context->listener_data);
}

static void
take_press (RelayPoster *self, const RelayAppPolicy *app, RelayNotification *item,
            const RelayButton *button, const RelayReport *report)
{
  gboolean is_own = item->record.kind != RELAY_NOTIFICATION_MESSAGE;
  /* Where the server asked for no text, the app has to. */
  gboolean presents = button->present || (button->reply && report->reply == NULL);
  RelayResponse response = {
      .app = app->settings.app,
      .notification = &item->record,
      .interaction = {.action = is_own ? NULL : button->id, .reply = report->reply},
      .token = report->token,
      .present = is_own || (presents && !relay_app_is_command (app->settings.app)),
      .close = item->record.state != RELAY_NOTIFICATION_CLOSED,
  };

  relay_responder_take (self->responder, &response);
  relay_tray_remove (app->tray, item);
}

static void
take_closure (RelayPoster *self, const RelayAppPolicy *app, RelayNotification *item,
              const RelayReport *report)
{
  if (report->expired && item->since != 0 &&
      relay_post_awaits_expiry (self->quirks, item->record.buttons))
    relay_tray_set_state (app->tray, item, RELAY_NOTIFICATION_RESTORING);
  else if (report->expired && (self->quirks & RELAY_SERVER_KEEPS_EXPIRED))
    relay_tray_set_state (app->tray, item, RELAY_NOTIFICATION_EXPIRED);
  else
    relay_tray_mark_closed (app->tray, item);
}

/* Returns whether the report is about that notification. One that was replaced in place shares its
 * place with its successor for a moment, and takes the presses on buttons that only it had. */
static gboolean
take_report (RelayPoster *self, const RelayAppPolicy *app, RelayNotification *item,
             const RelayReport *report)
{
  gboolean is_closed = item->record.state == RELAY_NOTIFICATION_CLOSED;
  RelayButton button;

  if (!relay_place_equal (&item->record.place, &report->place))
    return FALSE;
  if (report->key == NULL && !is_closed)
    take_closure (self, app, item, report);
  else if (g_strcmp0 (report->key, RELAY_CLICK_KEY) == 0 && !is_closed)
    take_click (self, app, item, report);
  else if (report->key != NULL && relay_buttons_find (item->record.buttons, report->key, &button))
    take_press (self, app, item, &button, report);
  else
    return FALSE;
  return TRUE;
}

static gboolean
on_reported (const RelayReport *report, gpointer user_data)
{
  RelayPoster *self = user_data;

  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    const RelayAppPolicy *app = link->data;
    const GPtrArray *items = relay_tray_get_items (app->tray);

    for (guint i = items->len; i-- > 0;) {
      if (take_report (self, app, items->pdata[i], report)) {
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
  const GPtrArray *items = relay_tray_get_items (app->tray);
  gboolean all_do = !self->has_taken_over || (self->quirks & RELAY_SERVER_NEEDS_POSTER);

  for (guint i = 0; i < items->len; i++) {
    const RelayNotificationRecord *record = &((RelayNotification *) items->pdata[i])->record;

    if (record->state == RELAY_NOTIFICATION_SHOWN && (all_do || record->buttons != NULL))
      return TRUE;
  }
  return relay_queue_has_work (app->queue);
}

gboolean
relay_poster_is_busy (const RelayPoster *self)
{
  for (GList *link = self->apps.head; link != NULL; link = link->next) {
    if (needs_daemon (self, link->data))
      return TRUE;
  }
  return self->post != NULL;
}

gboolean
relay_poster_is_posting (const RelayPoster *self)
{
  return self->post != NULL;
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
  static const RelayServerEvents events = {on_server_changed, on_server_identified, on_reported};
  RelayPoster *self = g_new0 (RelayPoster, 1);

  self->context = context;
  self->responder = responder;
  self->server = relay_server_new (context->bus, &events, self);
  return self;
}

void
relay_poster_free (RelayPoster *self)
{
  if (self->post != NULL)
    relay_post_wait (self->post, LAST_ANSWER_TIMEOUT);
  /* A typed reply may be among the reports that were held back. */
  relay_server_release (self->server);
  relay_server_free (self->server);

  g_clear_pointer (&self->post, relay_post_free);
  g_clear_pointer (&self->notification, relay_notification_unref);
  g_clear_pointer (&self->content, relay_content_unref);
  g_queue_clear (&self->apps);
  g_free (self);
}
