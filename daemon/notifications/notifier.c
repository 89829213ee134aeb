/* Posts what the apps' queues offer, one notification at a time, and answers clicks. */
#include "notifications/notifier.h"

#include "core/ports/store.h"
#include "notifications/images/cache.h"
#include "notifications/launcher.h"
#include "notifications/post.h"
#include "notifications/queue.h"

/* At exit, a server that is well gets this long to answer, or the next run would post again. */
#define LAST_ANSWER_TIME (250 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  RelayDesktop interface;
  GDBusConnection *bus;  /* (owned) */
  RelayQueueTools tools; /* (owned), but for the store and the clock */
  RelayServer *server;   /* (owned) */
  RelayOpenedFunc opened;
  gpointer user_data;

  GQueue queues; /* (owned): RelayQueue; the one that posted last is at the back */
  guint save_failures;
  gint64 save_at;

  RelayPost *post;     /* (owned) (nullable) */
  RelayShown *posting; /* (owned) (nullable): what that post is about */
  gboolean posting_withdrawn;

  GCancellable *cancellable; /* (owned) */
  guint presentations;       /* under way */

  const RelayDesktopListener *listener; /* (nullable) */
  GHashTable *apps;                     /* name (owned) → App (owned) */
} Desktop;

static void
step_soon (Desktop *self)
{
  self->tools.clock->set_timer (self->tools.timer, 0);
}

static RelayQueue *
get_queue (Desktop *self, const char *app)
{
  for (GList *link = self->queues.head; link != NULL; link = link->next) {
    if (g_str_equal (relay_queue_get_app (link->data), app))
      return link->data;
  }
  g_queue_push_head (&self->queues, relay_queue_new (&self->tools, app));
  return self->queues.head->data;
}

static gboolean
has_waiting (Desktop *self)
{
  for (GList *link = self->queues.head; link != NULL; link = link->next) {
    if (relay_queue_has_waiting (link->data))
      return TRUE;
  }
  return self->post != NULL;
}

/* Until the store knows what was shown, its waiting notices cannot be trusted. */
static gboolean
save (Desktop *self)
{
  gint64 now = self->tools.clock->monotonic (self->tools.clock);
  g_autoptr (GError) error = NULL;

  if (now < self->save_at)
    return FALSE;
  if (relay_screen_save (self->tools.screen, &error)) {
    self->save_failures = 0;
    return TRUE;
  }
  if (self->save_failures++ == 0)
    g_message ("Notifications wait for the disk: %s", error->message);
  self->save_at = now + relay_retry_delay (self->save_failures);
  return FALSE;
}

static void
on_posted (const RelayPlace *place, const GError *error, gpointer user_data)
{
  Desktop *self = user_data;
  g_autoptr (RelayShown) shown = g_steal_pointer (&self->posting);
  RelayQueue *queue = get_queue (self, shown->app);

  if (self->posting_withdrawn) {
    if (place != NULL)
      relay_server_close (self->server, place);
  } else if (place == NULL) {
    relay_queue_failed (queue, shown->notice, error);
  } else {
    relay_queue_posted (queue, shown->notice);
    shown->place = (RelayPlace){g_strdup (place->server), place->id};
    relay_screen_add (self->tools.screen, g_steal_pointer (&shown));
    save (self);
  }

  g_clear_pointer (&self->post, relay_post_free);
  relay_server_release (self->server);
  step_soon (self);
}

static void
start_post (Desktop *self, RelayShown *shown, RelayContent *content)
{
  const RelayShown *replaced = relay_screen_find_replaced (self->tools.screen, shown);
  const RelayPlace *place = replaced != NULL ? &replaced->place : NULL;

  self->posting = shown;
  self->posting_withdrawn = FALSE;
  relay_server_set_listening (self->server, TRUE);
  relay_server_hold (self->server, place);
  self->post = relay_post_start (self->bus, content, place, on_posted, self);
}

/* Returns when to come back. */
static gint64
post_next (Desktop *self)
{
  gint64 ask_again = RELAY_NEVER;

  for (guint left = self->queues.length; left > 0 && self->post == NULL; left--) {
    RelayQueue *queue = g_queue_pop_head (&self->queues);
    g_autoptr (RelayContent) content = NULL;
    RelayShown *next = relay_queue_next (queue, &content, &ask_again);

    if (next != NULL)
      start_post (self, next, content);
    if (relay_queue_is_spent (queue))
      relay_queue_free (queue);
    else
      g_queue_push_tail (&self->queues, queue);
  }
  return ask_again;
}

static void
step (gpointer user_data)
{
  Desktop *self = user_data;

  self->tools.clock->set_timer (self->tools.timer, save (self) ? post_next (self) : self->save_at);
  relay_server_set_listening (self->server,
                              has_waiting (self) || !relay_screen_is_empty (self->tools.screen));
}

static void
on_server_changed (const char *server, gpointer user_data)
{
  Desktop *self = user_data;

  relay_screen_keep_only (self->tools.screen, server);
  /* A server that our own call started is no news, and may crash each time. */
  if (server != NULL && self->post == NULL) {
    for (GList *link = self->queues.head; link != NULL; link = link->next)
      relay_queue_retry_now (link->data);
  }
  step_soon (self);
}

static void
on_presented (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Desktop *self = user_data;
  g_autoptr (GError) error = NULL;

  relay_app_present_finish (result, &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (error != NULL)
    g_message ("Cannot present the app of a clicked notification: %s", error->message);
  self->presentations--;
}

static gboolean
on_clicked (const RelayPlace *place, const char *token, gpointer user_data)
{
  Desktop *self = user_data;
  const RelayShown *shown = relay_screen_find (self->tools.screen, place);
  g_autoptr (RelayNotificationBody) body = NULL;
  g_autofree char *app = NULL;

  if (shown == NULL)
    return FALSE;

  app = g_strdup (shown->app);
  relay_store_begin (self->tools.store);
  body = relay_store_read_notification (self->tools.store, shown->notice);
  relay_store_commit (self->tools.store, NULL);
  if (body != NULL && body->report_opened && body->message.topic != NULL) {
    if (self->listener == NULL) {
      self->opened (app, &body->message, self->user_data);
    } else {
      relay_store_begin (self->tools.store);
      relay_store_append (self->tools.store, body->inbox, &body->message, TRUE);
      if (relay_store_commit (self->tools.store, NULL))
        self->listener->entry_added (app, self->user_data);
    }
  }

  self->presentations++;
  relay_app_present_async (self->bus, app, token, self->cancellable, on_presented, self);
  return TRUE;
}

static gboolean
on_closed (const RelayPlace *place, gpointer user_data)
{
  Desktop *self = user_data;
  RelayShown *shown = relay_screen_find (self->tools.screen, place);

  if (shown == NULL)
    return FALSE;
  relay_screen_forget (self->tools.screen, shown);
  step_soon (self);
  return TRUE;
}

static void
present (RelayDesktop *desktop, const char *app)
{
  Desktop *self = (Desktop *) desktop;

  /* The disk has just taken a commit. */
  self->save_at = 0;
  relay_queue_refresh (get_queue (self, app));
}

static void
withdraw (RelayDesktop *desktop, const char *app, const char *tag)
{
  Desktop *self = (Desktop *) desktop;

  if (self->post != NULL && relay_shown_matches (self->posting, app, tag)) {
    self->posting_withdrawn = TRUE;
    relay_post_cancel (self->post);
  }
  relay_screen_withdraw (self->tools.screen, app, tag);
  if (tag == NULL) {
    relay_queue_clear (get_queue (self, app));
    relay_image_cache_erase (app);
  }
  step_soon (self);
}

static void
wake (RelayDesktop *desktop, const char *app)
{
  relay_app_start (((Desktop *) desktop)->bus, app);
}

typedef struct {
  gboolean muted;
  gboolean alerted;
  gboolean offered;
  GHashTable *focus; /* callers (owned) */
} App;

static void
app_free (gpointer app)
{
  g_hash_table_unref (((App *) app)->focus);
  g_free (app);
}

static App *
ensure_app (RelayDesktop *desktop, const char *name)
{
  Desktop *self = (Desktop *) desktop;
  App *app = g_hash_table_lookup (self->apps, name);

  if (app == NULL) {
    app = g_new0 (App, 1);
    app->focus = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert (self->apps, g_strdup (name), app);
  }
  return app;
}

static void
set_listener (RelayDesktop *desktop, const RelayDesktopListener *listener, gpointer user_data)
{
  ((Desktop *) desktop)->listener = listener;
  ((Desktop *) desktop)->user_data = user_data;
}

static gboolean
is_focused (RelayDesktop *desktop, const char *app)
{
  return g_hash_table_size (ensure_app (desktop, app)->focus) > 0;
}

static void
offer (RelayDesktop *desktop, const char *name, gint64 inbox, const RelayTopicOptions *options,
       RelayArrival *arrival)
{
  RelayStore *store = ((Desktop *) desktop)->tools.store;
  const RelayMessage *message = arrival->message;
  App *app = ensure_app (desktop, name);

  if (!(options->flags & RELAY_TOPIC_NOTIFY) || app->muted || is_focused (desktop, name))
    return;
  if (!arrival->parsed)
    appwrite_envelope_parse (message->payload, message->payload_length, &arrival->envelope);
  arrival->parsed = TRUE;

  if (appwrite_envelope_is_visible (&arrival->envelope) &&
      (arrival->id == NULL || relay_store_note_notification (store, inbox, arrival->id, message))) {
    RelayNotification notification = {
        .message = message,
        .tag = arrival->envelope.tag,
        .fallback_title = options->title,
        .report_opened = (options->flags & RELAY_TOPIC_OPENED) != 0,
        .critical = arrival->envelope.critical,
        .created = message->received,
    };

    relay_store_add_notification (store, inbox, &notification);
    app->offered = TRUE;
  }
}

static void
reconcile_soon (RelayDesktop *desktop)
{
  step_soon ((Desktop *) desktop);
}

static void
end_batch (RelayDesktop *desktop, gboolean stored)
{
  GHashTableIter iter;
  const char *name;
  App *app;

  g_hash_table_iter_init (&iter, ((Desktop *) desktop)->apps);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &app)) {
    if (app->offered && stored)
      present (desktop, name);
    app->offered = FALSE;
  }
}

static void
signed_in (RelayDesktop *desktop, const char *app, gboolean new_account)
{
  if (!new_account)
    return;
  ensure_app (desktop, app)->alerted = FALSE;
  relay_desktop_withdraw (desktop, app, NULL, NULL);
}

static void
signed_out (RelayDesktop *desktop, const char *app)
{
  withdraw (desktop, app, NULL);
  g_hash_table_remove (((Desktop *) desktop)->apps, app);
}

static void
set_alert (RelayDesktop *desktop, const char *name, RelayAlert alert, gboolean raised)
{
  Desktop *self = (Desktop *) desktop;
  App *app = ensure_app (desktop, name);
  RelayNotification notification = {.tag = RELAY_SIGN_IN_TAG,
                                    .created = self->tools.clock->wall (self->tools.clock)};

  if (alert != RELAY_ALERT_SIGN_IN || app->alerted == raised || (raised && app->muted))
    return;
  app->alerted = raised;
  if (!raised) {
    relay_desktop_withdraw (desktop, name, RELAY_SIGN_IN_TAG, NULL);
    return;
  }
  relay_store_begin (self->tools.store);
  relay_store_add_notification (
      self->tools.store, relay_store_find_current_inbox (self->tools.store, name), &notification);
  if (relay_store_commit (self->tools.store, NULL))
    present (desktop, name);
}

static void
read_status (RelayDesktop *desktop, const char *app, RelayDesktopStatus *status)
{
  *status = (RelayDesktopStatus){.muted = ensure_app (desktop, app)->muted, .name = ""};
}

gboolean
relay_desktop_set_muted (RelayDesktop *desktop, const char *app, gboolean muted, GError **error)
{
  Desktop *self = (Desktop *) desktop;

  ensure_app (desktop, app)->muted = muted;
  self->listener->status_changed (app, self->user_data);
  return TRUE;
}

void
relay_desktop_set_focused (RelayDesktop *desktop, const char *app, const char *caller,
                           gboolean focused)
{
  Desktop *self = (Desktop *) desktop;

  if (focused)
    g_hash_table_add (ensure_app (desktop, app)->focus, g_strdup (caller));
  else
    g_hash_table_remove (ensure_app (desktop, app)->focus, caller);
  self->listener->focus_changed (app, self->user_data);
}

gboolean
relay_desktop_withdraw (RelayDesktop *desktop, const char *app, const char *tag, GError **error)
{
  RelayStore *store = ((Desktop *) desktop)->tools.store;

  relay_store_begin (store);
  relay_store_remove_notifications (store, app, tag);
  if (!relay_store_commit (store, error))
    return FALSE;
  withdraw (desktop, app, tag);
  return TRUE;
}

void
relay_desktop_caller_left (RelayDesktop *desktop, const char *caller)
{
  Desktop *self = (Desktop *) desktop;
  GHashTableIter iter;
  const char *name;
  App *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &app)) {
    if (g_hash_table_remove (app->focus, caller))
      self->listener->focus_changed (name, self->user_data);
  }
}

static void
take_up_stored_notices (Desktop *self)
{
  g_auto (GStrv) apps = NULL;
  g_autoptr (GError) error = NULL;

  relay_store_begin (self->tools.store);
  apps = relay_store_list_apps_with_notifications (self->tools.store);
  for (guint i = 0; apps[i] != NULL; i++) {
    relay_screen_load (self->tools.screen, apps[i]);
    relay_queue_refresh (get_queue (self, apps[i]));
  }
  if (!relay_store_commit (self->tools.store, &error))
    g_message ("Cannot read the stored notifications: %s", error->message);
}

RelayDesktop *
relay_desktop_new (GDBusConnection *bus, RelayStore *store, RelayClock *clock, const char *ca_file,
                   RelayOpenedFunc opened, gpointer user_data)
{
  static const RelayServerEvents events = {on_server_changed, on_clicked, on_closed};
  Desktop *self = g_new0 (Desktop, 1);

  self->interface = (RelayDesktop){
      .present = present,
      .withdraw = withdraw,
      .wake = wake,
      .set_listener = set_listener,
      .offer = offer,
      .write_batch = reconcile_soon,
      .resumed = reconcile_soon,
      .end_batch = end_batch,
      .signed_in = signed_in,
      .signed_out = signed_out,
      .set_alert = set_alert,
      .read_status = read_status,
      .is_focused = is_focused,
  };
  self->apps = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, app_free);
  self->bus = g_object_ref (bus);
  self->server = relay_server_new (bus, &events, self);
  self->tools = (RelayQueueTools){
      .store = store,
      .clock = clock,
      .screen = relay_screen_new (store, self->server),
      .images = relay_images_new (clock, ca_file),
      .timer = clock->new_timer (clock, step, self),
  };
  self->opened = opened;
  self->user_data = user_data;
  self->cancellable = g_cancellable_new ();
  take_up_stored_notices (self);
  return &self->interface;
}

RelayDesktop *
relay_notifier_new (GDBusConnection *bus, RelayStore *store, RelayClock *clock,
                    RelayConnector *connector)
{
  return relay_desktop_new (bus, store, clock, NULL, NULL, NULL);
}

void
relay_desktop_free (RelayDesktop *desktop)
{
  Desktop *self = (Desktop *) desktop;

  /* Whoever hears of clicks may be gone already. */
  relay_server_set_listening (self->server, FALSE);
  if (self->post != NULL)
    relay_post_wait (self->post, LAST_ANSWER_TIME);
  g_clear_pointer (&self->post, relay_post_free);
  g_clear_pointer (&self->posting, relay_shown_free);
  relay_screen_save (self->tools.screen, NULL);

  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_queue_clear_full (&self->queues, (GDestroyNotify) relay_queue_free);
  self->tools.clock->free_timer (self->tools.timer);
  relay_images_free (self->tools.images);
  relay_screen_free (self->tools.screen);
  relay_server_free (self->server);
  g_hash_table_unref (self->apps);
  g_object_unref (self->bus);
  g_free (self);
}

gboolean
relay_desktop_is_busy (RelayDesktop *desktop)
{
  Desktop *self = (Desktop *) desktop;

  return has_waiting (self) || self->presentations > 0;
}
