/* Turns clicks and presses into inbox entries. */
#include "notifications/responder.h"

#include "notifications/launcher.h"
#include "notifications/server.h"

/* An app that runs without a bus name cannot be presented, but reads its entry within this time. */
#define UNCLAIMED_TIMEOUT (500 * G_TIME_SPAN_MILLISECOND)

struct RelayResponder {
  const RelayNotifierContext *context;
  GCancellable *cancellable; /* (owned) */
  guint presentations;       /* under way */
  GQueue unclaimed;          /* (owned): Presentation that failed, oldest first */

  GQueue unstored; /* (owned): Entry, oldest first */
  GTimeSpan retry_delay;
  gint64 retry_at;
};

/* A response on its way to the inbox. */
typedef struct {
  char *app;
  gint64 notification;
  RelayNotificationBody *body;  /* (owned) */
  RelayInteraction interaction; /* (owned) */
  RelayPlace to_close;          /* its server is NULL for none */
} Entry;

typedef struct {
  RelayResponder *self;
  char *app;
  guint64 opened_entry; /* to remove if the app cannot be started, or 0 */
  gint64 remove_at;
} Presentation;

static void
presentation_free (Presentation *presentation)
{
  g_free (presentation->app);
  g_free (presentation);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Presentation, presentation_free)

/* Returns NULL for a notification without a message. */
static Entry *
entry_new (RelayStore *store, const RelayResponse *response)
{
  const RelayInteraction *interaction = &response->interaction;
  const RelayPlace *place = &response->notification->place;
  RelayNotificationBody *body;
  Entry *entry;

  relay_store_begin (store);
  body = relay_store_read_notification (store, response->notification->id);
  relay_store_commit (store, NULL);
  if (body == NULL)
    return NULL;

  entry = g_new (Entry, 1);
  *entry = (Entry){
      .app = g_strdup (response->app),
      .notification = response->notification->id,
      .body = body,
      .interaction = {interaction->opened, g_strdup (interaction->action),
                      g_strdup (interaction->reply)},
      .to_close = {response->close ? g_strdup (place->server) : NULL, place->id},
  };
  return entry;
}

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  g_free (entry->app);
  relay_notification_body_free (entry->body);
  g_free ((char *) entry->interaction.action);
  g_free ((char *) entry->interaction.reply);
  g_free (entry->to_close.server);
  g_free (entry);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Entry, entry_free)

static void
close_notification (RelayResponder *self, const Entry *entry)
{
  if (entry->to_close.server != NULL)
    relay_server_close (self->context->bus, &entry->to_close);
}

/* Returns its id, or 0. A press also removes its notification in this commit, so that after a crash
 * the person is not asked what they have already answered. Its entry takes over the pages that
 * this frees, so it can use the reserve. */
static guint64
store_entry (RelayResponder *self, const Entry *entry, GError **error)
{
  RelayStore *store = self->context->store;
  guint64 id;

  relay_store_begin (store);
  if (entry->interaction.action != NULL) {
    relay_store_allow_reserve (store);
    relay_store_remove_notification (store, entry->notification);
  }
  id =
      relay_store_add_entry (store, entry->body->inbox, &entry->body->message, &entry->interaction);
  return relay_store_commit (store, error) ? id : 0;
}

/* Returns whether the app is there to take it. */
static gboolean
announce_entry (RelayResponder *self, const Entry *entry)
{
  const RelayNotifierContext *context = self->context;

  return context->listener != NULL &&
         context->listener->entry_added (entry->app, context->listener_data);
}

static void
on_presented (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Presentation) presentation = user_data;
  RelayResponder *self = presentation->self;
  g_autoptr (GError) error = NULL;

  relay_app_present_finish (result, &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  self->presentations--;
  if (error == NULL)
    return;

  g_message ("Cannot present the app of a clicked notification: %s", error->message);
  if (presentation->opened_entry != 0 && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PENDING)) {
    presentation->remove_at = relay_notifier_now (self->context) + UNCLAIMED_TIMEOUT;
    g_queue_push_tail (&self->unclaimed, g_steal_pointer (&presentation));
    relay_notifier_queue_reconcile (self->context);
  }
}

/* Left there, such an entry would open an old message at some later start of the app. Returns when
 * the next one is due. */
static gint64
remove_unclaimed (RelayResponder *self, gint64 until)
{
  RelayStore *store = self->context->store;
  Presentation *next;

  while ((next = g_queue_peek_head (&self->unclaimed)) != NULL && next->remove_at <= until) {
    relay_store_begin (store);
    relay_store_acknowledge (store, next->app, &next->opened_entry, 1);
    relay_store_commit (store, NULL);
    presentation_free (g_queue_pop_head (&self->unclaimed));
  }
  return next != NULL ? next->remove_at : RELAY_NEVER;
}

static void
present (RelayResponder *self, const RelayResponse *response, guint64 opened_entry)
{
  const char *target = relay_app_get_click_target (response->app);
  Presentation *presentation;

  if (target == NULL)
    return;
  presentation = g_new (Presentation, 1);
  *presentation = (Presentation){self, g_strdup (response->app),
                                 relay_app_is_command (response->app) ? 0 : opened_entry};
  self->presentations++;
  relay_app_present_async (self->context->bus, target, response->token, self->cancellable,
                           on_presented, presentation);
}

/* Returns the id of an entry that nobody has taken yet, or 0. */
static guint64
store_click (RelayResponder *self, const Entry *entry)
{
  g_autoptr (GError) error = NULL;
  guint64 id = store_entry (self, entry, &error);

  close_notification (self, entry);
  if (id == 0)
    g_message ("Cannot tell %s which notification was clicked: %s", entry->app, error->message);
  return id == 0 || announce_entry (self, entry) ? 0 : id;
}

/* `presented` is one whose app is about to be started by presenting it, or NULL. */
static void
store_presses (RelayResponder *self, const Entry *presented)
{
  g_autoptr (GError) error = NULL;

  while (self->unstored.head != NULL &&
         store_entry (self, self->unstored.head->data, &error) != 0) {
    g_autoptr (Entry) entry = g_queue_pop_head (&self->unstored);

    self->retry_delay = 0;
    close_notification (self, entry);
    if (!announce_entry (self, entry) && entry != presented && !relay_app_is_command (entry->app))
      relay_app_start (self->context->bus, entry->app);
  }
  if (error == NULL)
    return;

  if (self->retry_delay == 0)
    g_message ("A press on a notification waits for the disk: %s", error->message);
  self->retry_delay = relay_notifier_next_delay (self->retry_delay);
  self->retry_at = relay_notifier_now (self->context) + self->retry_delay;
  relay_notifier_queue_reconcile (self->context);
}

void
relay_responder_take (RelayResponder *self, const RelayResponse *response)
{
  const RelayInteraction *interaction = &response->interaction;
  g_autoptr (Entry) entry = interaction->opened || interaction->action != NULL
                                ? entry_new (self->context->store, response)
                                : NULL;
  guint64 opened_entry = 0;

  if (entry == NULL) {
    if (response->close)
      relay_server_close (self->context->bus, &response->notification->place);
  } else if (interaction->opened) {
    opened_entry = store_click (self, entry);
  } else {
    g_queue_push_tail (&self->unstored, g_steal_pointer (&entry));
    store_presses (self, response->present ? self->unstored.tail->data : NULL);
  }
  if (response->present)
    present (self, response, opened_entry);
}

void
relay_responder_reconcile (RelayResponder *self, gint64 *wake_at)
{
  gint64 now = relay_notifier_now (self->context);
  gint64 next_removal = remove_unclaimed (self, now);

  *wake_at = MIN (*wake_at, next_removal);
  if (self->unstored.head != NULL && now >= self->retry_at)
    store_presses (self, NULL);
  if (self->unstored.head != NULL)
    *wake_at = MIN (*wake_at, self->retry_at);
}

void
relay_responder_forget (RelayResponder *self, const char *app)
{
  for (guint left = self->unstored.length; left > 0; left--) {
    g_autoptr (Entry) entry = g_queue_pop_head (&self->unstored);

    if (g_str_equal (entry->app, app))
      close_notification (self, entry);
    else
      g_queue_push_tail (&self->unstored, g_steal_pointer (&entry));
  }
}

gboolean
relay_responder_is_busy (const RelayResponder *self)
{
  return self->presentations > 0 || self->unstored.length > 0;
}

RelayResponder *
relay_responder_new (const RelayNotifierContext *context)
{
  RelayResponder *self = g_new0 (RelayResponder, 1);

  self->context = context;
  self->cancellable = g_cancellable_new ();
  return self;
}

void
relay_responder_free (RelayResponder *self)
{
  store_presses (self, NULL);
  remove_unclaimed (self, RELAY_NEVER);
  g_queue_clear_full (&self->unstored, entry_free);
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_free (self);
}
