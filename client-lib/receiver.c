/* Reads the inbox in batches, and hands each message to the app's handlers. */
#include "receiver.h"

#include "private.h"
#include "retry.h"

/* How long handlers run before their messages are acknowledged and the main loop gets a turn. */
#define SLICE (8 * G_TIME_SPAN_MILLISECOND)
/* Not for ever, because the daemon keeps the call of a client that has gone from a live process. */
#define POLL_TIMEOUT_MS (60 * 60 * 1000)

/* A Receive call. D-Bus cannot take one back, and the daemon limits how many may wait, so a call
 * that a rewind has made stale is left to end, and its entries are read again. */
typedef struct {
  ClientReceiver *owner;
  gboolean busy;
  gboolean stale;
} Read;

struct ClientReceiver {
  const ClientContext *context;
  ClientPendingAcks *acks;

  gboolean receiving;
  gboolean dispatching;
  gboolean signed_out; /* nothing to do until a rewind */
  gboolean may_start;  /* the next call may have the bus start the daemon */

  GQueue queue;       /* (owned) PushRelayMessage: read, and new to the app */
  guint64 cursor;     /* the last id read */
  Read poll;          /* waits for entries */
  Read peek;          /* reads the older entries while a stale poll waits for new ones */
  gboolean caught_up; /* there is nothing left to peek at */

  GSource *idle; /* (owned) */
  ClientRetry retry;
};

static gboolean on_idle (gpointer user_data);

static void
schedule (ClientReceiver *self)
{
  if (self->receiving && !self->idle)
    self->idle = client_attach_source (self->context, g_idle_source_new (), on_idle, self);
}

/* Pending acks are looked at now: by the time of handing over, one may have been cleared by the
 * answer to an Acknowledge that the daemon handled after this read. */
static void
enqueue (ClientReceiver *self, GVariant *entries)
{
  for (gsize i = 0; i < g_variant_n_children (entries); i++) {
    g_autoptr (GVariant) entry = g_variant_get_child_value (entries, i);
    g_autoptr (PushRelayMessage) message = client_message_new (entry);

    self->cursor = push_relay_message_get_entry_id (message);
    if (!client_pending_acks_contains (self->acks, message))
      g_queue_push_tail (&self->queue, g_steal_pointer (&message));
  }
}

static void
on_read (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  Read *read = user_data;
  ClientReceiver *self = read->owner;

  read->busy = FALSE;
  if (reply && !read->stale) {
    g_autoptr (GVariant) entries = g_variant_get_child_value (reply, 0);

    enqueue (self, entries);
    self->caught_up = g_variant_n_children (entries) == 0;
    client_retry_reset (&self->retry);
  } else if (g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SIGNED_IN)) {
    self->signed_out = !read->stale;
  } else if (error && self->receiving &&
             !g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED)) {
    client_retry_fail (&self->retry, error);
    return;
  }
  schedule (self);
}

static void
start_read (ClientReceiver *self, Read *read, int timeout_ms)
{
  ClientCall call = {
      "Receive",
      g_variant_new_parsed ("(%s, {'after': <%t>, 'timeout': <%i>})", self->context->app,
                            self->cursor, timeout_ms),
      "(a(tssuxa{sv}))",
      CLIENT_CALL_NO_TIMEOUT,
  };

  /* Otherwise a daemon that crashes as it starts would be started again without a pause. */
  if (!self->may_start)
    call.flags |= CLIENT_CALL_NO_START;
  self->may_start = FALSE;

  *read = (Read){.owner = self, .busy = TRUE};
  client_call_in_background (self->context, &call, on_read, read);
}

static void
read_more (ClientReceiver *self)
{
  if (self->signed_out || self->retry.timer || self->peek.busy)
    return;

  if (!self->poll.busy)
    start_read (self, &self->poll, POLL_TIMEOUT_MS);
  else if (self->poll.stale && !self->caught_up)
    start_read (self, &self->peek, 0);
}

/* A message that nothing handles stays in the inbox. */
static void
dispatch (ClientReceiver *self, PushRelayMessage *message)
{
  GObject *client = self->context->client;
  guint signal = g_signal_lookup (push_relay_message_is_opened (message) ? "opened" : "message",
                                  PUSH_RELAY_TYPE_CLIENT);
  /* Quarks are never freed, and only a topic that has a handler needs one. */
  GQuark topic = g_quark_try_string (push_relay_message_get_topic (message));

  if (!g_signal_has_handler_pending (client, signal, topic, FALSE))
    return;

  client_pending_acks_add (self->acks, message);
  g_signal_emit (client, signal, topic, message);
  if (!client_message_is_held (message))
    client_pending_acks_queue (self->acks, message);
}

static void
dispatch_slice (ClientReceiver *self)
{
  gint64 end = g_get_monotonic_time () + SLICE;

  self->dispatching = TRUE;
  while (self->queue.length > 0 && g_get_monotonic_time () < end) {
    g_autoptr (PushRelayMessage) message = g_queue_pop_head (&self->queue);

    dispatch (self, message);
  }
  self->dispatching = FALSE;
  client_pending_acks_send (self->acks);
}

/* The source stays set while this runs, so a handler that runs a main loop is not entered again. */
static gboolean
on_idle (gpointer user_data)
{
  ClientReceiver *self = user_data;
  G_GNUC_UNUSED g_autoptr (GObject) keep_alive = g_object_ref (self->context->client);

  dispatch_slice (self);
  if (self->queue.length > 0)
    return G_SOURCE_CONTINUE;

  client_clear_source (&self->idle);
  if (self->receiving)
    read_more (self);
  return G_SOURCE_REMOVE;
}

static void
on_retry (gpointer user_data)
{
  ClientReceiver *self = user_data;

  self->may_start = TRUE;
  schedule (self);
}

ClientReceiver *
client_receiver_new (const ClientContext *context, ClientPendingAcks *acks)
{
  ClientReceiver *self = g_new0 (ClientReceiver, 1);

  self->context = context;
  self->acks = acks;
  self->retry = (ClientRetry){.context = context, .again = on_retry, .user_data = self};
  return self;
}

void
client_receiver_free (ClientReceiver *self)
{
  client_receiver_stop (self);
  client_clear_source (&self->idle);
  g_free (self);
}

void
client_receiver_start (ClientReceiver *self)
{
  self->receiving = TRUE;
  self->may_start = TRUE;
  client_receiver_rewind (self);
}

void
client_receiver_stop (ClientReceiver *self)
{
  self->receiving = FALSE;
  client_receiver_rewind (self);
}

void
client_receiver_rewind (ClientReceiver *self)
{
  g_queue_clear_full (&self->queue, g_object_unref);
  self->cursor = 0;
  self->poll.stale = TRUE;
  self->peek.stale = TRUE;
  self->caught_up = FALSE;
  self->signed_out = FALSE;
  client_retry_reset (&self->retry);
  schedule (self);
}

void
client_receiver_acknowledge (ClientReceiver *self, PushRelayMessage *message)
{
  client_pending_acks_queue (self->acks, message);
  if (!self->dispatching)
    client_pending_acks_send (self->acks);
}
