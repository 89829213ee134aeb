/* Turns clicks and presses into inbox entries, and starts the app that is to read them. */
#include "notifications/responder.h"

#include "notifications/launcher.h"
#include "notifications/server.h"
#include "util/log.h"

/* An app that runs without a bus name cannot be presented, but reads its entry within this time. */
#define UNCLAIMED_TIMEOUT (500 * G_TIME_SPAN_MILLISECOND)

struct RelayResponder {
  const RelayNotifierContext *context;
  RelayCannotStartFunc cannot_start;
  gpointer user_data;
  GCancellable *cancellable; /* (owned) */
  guint starts;              /* under way */
  GQueue failed;             /* (owned): Start, oldest first */

  GQueue unstored; /* (owned): Press, oldest first */
  GTimeSpan retry_delay;
  gint64 retry_at;
};

typedef struct {
  char *app;
  gint64 notification;
  RelayInteraction interaction; /* (owned) */
  RelayPlace to_close;          /* its server is NULL for none */
} Press;

typedef struct {
  RelayResponder *self;
  char *app;
  guint64 opened_entry; /* to remove if the app cannot be started, or 0 */
  gint64 give_up_at;
} Start;

static void
start_free (Start *start)
{
  g_free (start->app);
  g_free (start);
}

static void
press_free (gpointer data)
{
  Press *press = data;

  g_free (press->app);
  g_free ((char *) press->interaction.action);
  g_free ((char *) press->interaction.reply);
  g_free (press->to_close.server);
  g_free (press);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Start, start_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Press, press_free)

/* Returns the entry's id, or 0 after a failure and for a notification whose message is gone. A
 * press also removes its notification in this commit, so that after a crash the person is not asked
 * what they have already answered. Its entry takes over the pages that this frees, so it can use
 * the reserve. */
static guint64
store_entry (RelayResponder *self, gint64 notification, const RelayInteraction *interaction,
             GError **error)
{
  RelayStore *store = self->context->store;
  g_autoptr (RelayNotificationBody) body = NULL;
  guint64 id = 0;

  relay_store_begin (store);
  body = relay_store_read_notification (store, notification);
  if (interaction->action != NULL) {
    relay_store_allow_reserve (store);
    relay_store_remove_notification (store, notification);
  }
  if (body != NULL)
    id = relay_store_add_entry (store, body->inbox, &body->message, interaction);
  return relay_store_commit (store, error) ? id : 0;
}

/* Returns whether the app is there to take it. */
static gboolean
announce_entry (const RelayNotifierContext *context, const char *app)
{
  return context->listener != NULL && context->listener->entry_added (app, context->listener_data);
}

static gboolean
is_running (const RelayNotifierContext *context, const char *app)
{
  return context->listener != NULL && context->listener->is_running (app, context->listener_data);
}

static void
on_started (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Start) start = user_data;
  RelayResponder *self = start->self;
  g_autoptr (GError) error = NULL;

  relay_app_start_finish (result, &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  self->starts--;
  if (error == NULL)
    return;

  relay_message ("app-not-started", start->app, "Cannot start %s for its notification: %s",
                 start->app, error->message);
  if (!relay_app_is_command (start->app)) {
    start->give_up_at = relay_notifier_now (self->context) + UNCLAIMED_TIMEOUT;
    g_queue_push_tail (&self->failed, g_steal_pointer (&start));
    relay_notifier_queue_reconcile (self->context);
  }
}

static void
start_app (RelayResponder *self, const char *app, RelayStartFlags flags, const char *token,
           guint64 opened_entry)
{
  const char *target = relay_app_get_click_target (app);
  Start *start;

  if (target == NULL)
    return;
  start = g_new (Start, 1);
  *start = (Start){self, g_strdup (app), opened_entry};
  self->starts++;
  relay_app_start_async (self->context->bus, target, flags, token, self->cancellable, on_started,
                         start);
}

/* Left there, a click's entry would open an old message at some later start of the app. Returns
 * when the next one is due. */
static gint64
give_up_failed_starts (RelayResponder *self, gint64 until)
{
  RelayStore *store = self->context->store;
  const Start *next;

  while ((next = g_queue_peek_head (&self->failed)) != NULL && next->give_up_at <= until) {
    g_autoptr (Start) start = g_queue_pop_head (&self->failed);

    if (start->opened_entry != 0) {
      relay_store_begin (store);
      relay_store_acknowledge (store, start->app, &start->opened_entry, 1);
      relay_store_commit (store, NULL);
    }
    if (self->context->listener != NULL && !is_running (self->context, start->app))
      self->cannot_start (start->app, self->user_data);
  }
  return next != NULL ? next->give_up_at : RELAY_NEVER;
}

/* Returns the id of an entry that nobody has taken yet, or 0. */
static guint64
store_click (RelayResponder *self, const RelayResponse *response)
{
  g_autoptr (GError) error = NULL;
  guint64 id = store_entry (self, response->notification, &response->interaction, &error);

  if (error != NULL)
    relay_message ("click-not-stored", response->app,
                   "Cannot tell %s which notification was clicked: %s", response->app,
                   error->message);
  return id == 0 || announce_entry (self->context, response->app) ? 0 : id;
}

static void
close_notification (RelayResponder *self, const RelayPlace *place)
{
  if (place != NULL && place->server != NULL)
    relay_server_close (self->context->bus, place);
}

/* `presented` is one whose app is about to be started by presenting it, or NULL. */
static void
store_presses (RelayResponder *self, const Press *presented)
{
  for (guint left = self->unstored.length; left > 0; left--) {
    g_autoptr (Press) press = g_queue_pop_head (&self->unstored);
    g_autoptr (GError) error = NULL;
    guint64 id = store_entry (self, press->notification, &press->interaction, &error);

    if (error != NULL) {
      if (self->retry_delay == 0)
        relay_message ("press-not-stored", press->app,
                       "A press on a notification waits for the disk: %s", error->message);
      g_queue_push_tail (&self->unstored, g_steal_pointer (&press));
      continue;
    }
    close_notification (self, &press->to_close);
    if (id != 0 && !announce_entry (self->context, press->app) && press != presented &&
        !relay_app_is_command (press->app))
      start_app (self, press->app,
                 is_running (self->context, press->app) ? 0 : RELAY_START_BY_DESKTOP_FILE, NULL, 0);
  }

  self->retry_delay = self->unstored.length > 0 ? relay_notifier_next_delay (self->retry_delay) : 0;
  self->retry_at = relay_notifier_now (self->context) + self->retry_delay;
}

void
relay_responder_take (RelayResponder *self, const RelayResponse *response)
{
  const RelayInteraction *interaction = &response->interaction;
  guint64 opened_entry = interaction->opened ? store_click (self, response) : 0;

  if (interaction->action != NULL) {
    Press *press = g_new (Press, 1);

    *press = (Press){g_strdup (response->app),
                     response->notification,
                     {FALSE, g_strdup (interaction->action), g_strdup (interaction->reply)}};
    if (response->to_close != NULL)
      press->to_close = (RelayPlace){g_strdup (response->to_close->server), response->to_close->id};
    g_queue_push_tail (&self->unstored, press);
    store_presses (self, response->present ? press : NULL);
  } else {
    close_notification (self, response->to_close);
  }
  if (response->present)
    start_app (self, response->app, RELAY_START_PRESENT | RELAY_START_BY_DESKTOP_FILE,
               response->token, opened_entry);
}

void
relay_responder_reconcile (RelayResponder *self, gint64 *wake_at)
{
  gint64 now = relay_notifier_now (self->context);
  gint64 next_failure = give_up_failed_starts (self, now);

  *wake_at = MIN (*wake_at, next_failure);
  if (self->unstored.head != NULL && now >= self->retry_at)
    store_presses (self, NULL);
  if (self->unstored.head != NULL)
    *wake_at = MIN (*wake_at, self->retry_at);
}

void
relay_responder_forget (RelayResponder *self, const char *app)
{
  for (guint left = self->unstored.length; left > 0; left--) {
    g_autoptr (Press) press = g_queue_pop_head (&self->unstored);

    if (g_str_equal (press->app, app))
      close_notification (self, &press->to_close);
    else
      g_queue_push_tail (&self->unstored, g_steal_pointer (&press));
  }
}

gboolean
relay_responder_is_busy (const RelayResponder *self)
{
  return self->starts > 0 || self->failed.length > 0 || self->unstored.length > 0;
}

RelayResponder *
relay_responder_new (const RelayNotifierContext *context, RelayCannotStartFunc cannot_start,
                     gpointer user_data)
{
  RelayResponder *self = g_new (RelayResponder, 1);

  *self = (RelayResponder){context, cannot_start, user_data, g_cancellable_new ()};
  return self;
}

void
relay_responder_free (RelayResponder *self)
{
  store_presses (self, NULL);
  give_up_failed_starts (self, RELAY_NEVER);
  g_queue_clear_full (&self->unstored, press_free);
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_free (self);
}
