/* Routes the messages read in one step, and stores them before they are acknowledged. */
#include "core/batch.h"

#include "appwrite/envelope.h"
#include "core/app.h"
#include "core/connection.h"
#include "core/ports/notification-store.h"
#include "core/readers.h"

static GVariant *
pack_user_properties (const char *const *pairs)
{
  GVariantBuilder builder;

  if (pairs == NULL || pairs[0] == NULL)
    return NULL;
  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a(ss)"));
  for (; pairs[0] != NULL; pairs += 2)
    g_variant_builder_add (&builder, "(ss)", pairs[0], pairs[1]);
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

/* A message on its way to the apps. */
typedef struct {
  RelayMessage message;
  char *id;                  /* (nullable) */
  AppwriteEnvelope envelope; /* parsed only when some app wants a notification */
  gboolean parsed;
} Arrival;

static gboolean
wants_notification (const RelayApp *app, const RelayTopicOptions *options)
{
  return (options->flags & RELAY_TOPIC_NOTIFY) && !(app->flags & RELAY_APP_MUTED) &&
         g_hash_table_size (app->focus) == 0;
}

static void
store_notice (RelayApp *app, const RelayTopicOptions *options, Arrival *arrival)
{
  RelayStore *store = app->account->relay->context.store;
  const RelayMessage *message = &arrival->message;

  if (!arrival->parsed)
    appwrite_envelope_parse (message->payload, message->payload_length, &arrival->envelope);
  arrival->parsed = TRUE;

  if (appwrite_envelope_is_visible (&arrival->envelope) &&
      (arrival->id == NULL ||
       relay_store_note_notification (store, app->inbox, arrival->id, message))) {
    RelayNotification notice = {
        .message = message,
        .tag = arrival->envelope.tag,
        .fallback_title = options->title,
        .report_opened = (options->flags & RELAY_TOPIC_OPENED) != 0,
        .critical = arrival->envelope.critical,
        .created = message->received,
    };

    relay_store_add_notification (store, app->inbox, &notice);
    app->batch_news |= RELAY_NEWS_NOTIFICATIONS;
  }
}

static void
store_for_app (RelayApp *app, const RelayTopicOptions *options, Arrival *arrival)
{
  RelayStore *store = app->account->relay->context.store;

  if (arrival->id != NULL &&
      !relay_store_note_message (store, app->inbox, arrival->id, &arrival->message))
    return;

  if (options->flags & RELAY_TOPIC_WAKE)
    app->batch_news |= RELAY_NEWS_WAKE;
  if (options->flags & RELAY_TOPIC_INBOX) {
    relay_store_append (store, app->inbox, &arrival->message, FALSE);
    app->batch_news |= RELAY_NEWS_ENTRIES;
  }
  if (wants_notification (app, options))
    store_notice (app, options, arrival);
}

void
relay_batch_add (RelayBatch *self, const MqttEvent *event)
{
  RelayAccount *account = self->account;
  const MqttMessage *publish = &event->message;
  g_autoptr (GVariant) user_properties = pack_user_properties (publish->user_properties);
  Arrival arrival = {.id = appwrite_envelope_read_id (publish->payload, publish->payload_length)};

  if (self->packet_ids == NULL) {
    self->packet_ids = g_array_new (FALSE, FALSE, sizeof (guint16));
    self->received = relay_date (account->relay);
    relay_store_begin (account->relay->context.store);
  }
  if (publish->qos > 0)
    g_array_append_val (self->packet_ids, event->packet_id);

  arrival.message = (RelayMessage){
      .topic = publish->topic,
      .payload = publish->payload,
      .payload_length = publish->payload_length,
      .qos = publish->qos,
      .received = self->received,
      .content_type = publish->content_type,
      .user_properties = user_properties,
  };
  self->largest = MAX (self->largest, publish->payload_length);

  for (guint i = 0; i < account->apps->len; i++) {
    RelayApp *app = account->apps->pdata[i];
    RelayTopicOptions options;

    if (relay_app_is_proven (app) && relay_app_match (app, publish->topic, &options))
      store_for_app (app, &options, &arrival);
  }
  appwrite_envelope_clear (&arrival.envelope);
  g_free (arrival.id);
}

static void
spread_news (RelayApp *app, guint news)
{
  RelayDesktop *desktop = app->account->relay->context.desktop;

  if (news & RELAY_NEWS_ENTRIES)
    relay_readers_note_entries (app);
  if (news & RELAY_NEWS_NOTIFICATIONS)
    desktop->present (desktop, app->name);
  if ((news & RELAY_NEWS_WAKE) && app->readers->len == 0)
    app->reminders.wake_causes |= RELAY_WAKE_FOR_MESSAGE;
}

gboolean
relay_batch_commit (RelayBatch *self)
{
  RelayAccount *account = self->account;
  g_autoptr (GArray) packet_ids = self->packet_ids;
  gsize largest = self->largest;
  GError *error = NULL;
  gboolean stored;

  if (packet_ids == NULL)
    return TRUE;
  *self = (RelayBatch){account};

  stored = relay_store_commit (account->relay->context.store, &error);
  for (guint i = 0; i < account->apps->len; i++) {
    RelayApp *app = account->apps->pdata[i];

    spread_news (app, stored ? app->batch_news : 0);
    app->batch_news = 0;
  }
  if (!stored) {
    relay_connection_wait_for_room (account, error, largest);
    return FALSE;
  }

  for (guint i = 0; i < packet_ids->len; i++)
    mqtt_session_acknowledge (account->link->session, g_array_index (packet_ids, guint16, i));
  return TRUE;
}
