/* Reads the inbox in batches, and hands each entry to the app's handlers.
 *
 * A cursor moves through the inbox. Reads do not wait until one has come back empty, which is how
 * `drained` is known; after that one read always waits in the daemon. The next batch is asked for
 * before the last is handed out, so that the daemon and the handlers work at the same time. A
 * rewind cannot take a read back, so it marks it stale and starts another from the beginning.
 * pending-acks.c knows what the app has had, and keeps it from coming twice.
 *
 * All reads go over a second connection to the bus. The daemon forgets the calls of a connection
 * that closes, where a call left waiting would keep `wake` from starting the app. It also keeps a
 * press for the connection that read it, so all reads must share one. */
#include "receiver.h"

#include "message-private.h"

#define BATCH 1024
/* How long handlers run before their messages are acknowledged and the main loop gets a turn. */
#define SLICE (8 * G_TIME_SPAN_MILLISECOND)
/* On the shared connection, where the daemon keeps the call of a client that has gone. */
#define SHARED_POLL_TIMEOUT_MS (20 * 1000)

/* A Receive call. */
typedef struct {
  ClientReceiver *owner;
  gboolean busy;
  gboolean presses;
  gboolean stale;
  gboolean stopped; /* it may fail only because its connection was closed */
} Read;

struct ClientReceiver {
  const ClientContext *context;
  ClientPendingAcks *acks;

  gboolean receiving;
  gboolean dispatching;
  int pauses;          /* atomic */
  gboolean signed_out; /* nothing to do until a rewind */
  gboolean may_start;  /* the next call may have the bus start the daemon */

  GQueue queue;             /* (owned) PushRelayMessage: read, and new to the app */
  guint64 cursor;           /* the greatest id read */
  GVariant *selection;      /* (owned) (nullable): the options that say which presses to take */
  gboolean skipped_presses; /* the cursor may have passed some, as there was no handler */
  gboolean caught_up;       /* all older entries are read */
  gboolean drained_due;

  Read backlog;          /* does not wait */
  Read poll;             /* waits */
  GCancellable *opening; /* (owned) (nullable) */
  GDBusConnection *bus;  /* (owned) (nullable) */

  GSource *idle; /* (owned) */
  ClientRetry retry;
};

static gboolean on_idle (gpointer user_data);
static void read_more (ClientReceiver *self);

static void
schedule (ClientReceiver *self)
{
  if (self->receiving && !self->idle)
    self->idle = client_attach_source (self->context, g_idle_source_new (), on_idle, self);
}

static void
on_opened (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GDBusConnection) bus = g_dbus_connection_new_for_address_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  ClientReceiver *self = user_data;
  GDBusConnection *shared = self->context->bus;
  gboolean is_same_bus =
      bus && g_strcmp0 (g_dbus_connection_get_guid (bus), g_dbus_connection_get_guid (shared)) == 0;

  if (!is_same_bus)
    g_debug ("Receiving on the shared connection: %s",
             error ? error->message : "it is not to the session bus");
  self->bus = g_object_ref (is_same_bus ? bus : shared);
  g_clear_object (&self->opening);
  schedule (self);
}

/* Returns NULL while it is being opened. Where no second connection can be had, as to a bus that is
 * not the session's, this is the context's own. */
static GDBusConnection *
ensure_connection (ClientReceiver *self)
{
  if (self->bus && self->bus != self->context->bus && g_dbus_connection_is_closed (self->bus))
    g_clear_object (&self->bus);
  if (self->bus || self->opening)
    return self->bus;

  g_autofree char *address = g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  if (!address) {
    self->bus = g_object_ref (self->context->bus);
    return self->bus;
  }

  self->opening = g_cancellable_new ();
  g_main_context_push_thread_default (self->context->main_context);
  g_dbus_connection_new_for_address (address,
                                     G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                         G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                     NULL, self->opening, on_opened, self);
  g_main_context_pop_thread_default (self->context->main_context);
  return NULL;
}

/* Does not block. A call that was waiting fails soon, unless it is on the context's connection. */
static void
close_connection (ClientReceiver *self)
{
  self->backlog.stopped = self->poll.stopped = TRUE;
  g_cancellable_cancel (self->opening);
  g_clear_object (&self->opening);
  if (self->bus && self->bus != self->context->bus) {
    g_main_context_push_thread_default (self->context->main_context);
    g_dbus_connection_close (self->bus, NULL, NULL, NULL);
    g_main_context_pop_thread_default (self->context->main_context);
  }
  g_clear_object (&self->bus);
}

/* Pending acks are looked at now, since the next read forgets those that are deleted. */
static void
enqueue (ClientReceiver *self, GVariant *entries, gboolean stale)
{
  for (gsize i = 0; i < g_variant_n_children (entries); i++) {
    g_autoptr (GVariant) entry = g_variant_get_child_value (entries, i);
    g_autoptr (PushRelayMessage) message = client_message_new (entry);

    /* A press that another process has given up comes once, and perhaps from behind the cursor. */
    if (stale && push_relay_message_get_button (message))
      client_receiver_rewind (self);
    if (stale)
      continue;
    self->cursor = MAX (self->cursor, push_relay_message_get_entry_id (message));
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
  if (reply) {
    g_autoptr (GVariant) entries = g_variant_get_child_value (reply, 0);

    enqueue (self, entries, read->stale);
    if (!read->stale && g_variant_n_children (entries) == 0)
      self->caught_up = TRUE;
    client_retry_reset (&self->retry);
    if (self->queue.length > 1)
      read_more (self);
  } else if (g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SIGNED_IN)) {
    self->signed_out = !read->stale;
  } else if (error && !read->stopped &&
             !g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED)) {
    client_retry_fail (&self->retry, error);
    return;
  }
  schedule (self);
}

static gboolean
has_press_handler (ClientReceiver *self)
{
  GObject *client = self->context->owner;
  guint signal = g_signal_lookup ("pressed", G_OBJECT_TYPE (client));

  return g_signal_handler_find (client, G_SIGNAL_MATCH_ID, signal, 0, NULL, NULL, NULL) != 0;
}

static void
start_read (ClientReceiver *self, Read *read, int timeout_ms, gboolean presses)
{
  g_auto (GVariantDict) options = G_VARIANT_DICT_INIT (self->selection);

  g_variant_dict_insert (&options, "after", "t", self->cursor);
  g_variant_dict_insert (&options, "timeout", "i", timeout_ms);
  g_variant_dict_insert (&options, "limit", "i", BATCH);
  g_variant_dict_insert (&options, "presses", "b", presses);

  ClientCall call = {
      "Receive",
      g_variant_new ("(s@a{sv})", self->context->app, g_variant_dict_end (&options)),
      "(a(tssuxa{sv}))",
      CLIENT_CALL_NO_TIMEOUT,
      .bus = self->bus,
  };

  /* Otherwise a daemon that crashes as it starts would be started again without a pause. */
  if (!self->may_start)
    call.flags |= CLIENT_CALL_NO_START;
  self->may_start = FALSE;
  self->skipped_presses |= !presses;

  *read = (Read){.owner = self, .busy = TRUE, .presses = presses};
  client_pending_acks_forget_deleted (self->acks);
  client_call_in_background (self->context, &call, on_read, read);
}

static gboolean
is_flowing (ClientReceiver *self)
{
  return self->receiving && g_atomic_int_get (&self->pauses) == 0;
}

static void
read_more (ClientReceiver *self)
{
  gboolean presses = has_press_handler (self);

  /* A handler has come since. The read that waits would sleep through its presses. */
  if (presses && self->poll.busy && !self->poll.presses && !self->poll.stopped)
    close_connection (self);
  if (presses && self->skipped_presses)
    client_receiver_rewind (self);
  if (!is_flowing (self) || self->signed_out || self->retry.timer || self->backlog.busy ||
      self->queue.length > BATCH || !ensure_connection (self))
    return;

  if (!self->caught_up)
    start_read (self, &self->backlog, 0, presses);
  else if (!self->poll.busy)
    start_read (self, &self->poll, self->bus == self->context->bus ? SHARED_POLL_TIMEOUT_MS : -1,
                presses);
}

static const char *
get_signal_name (PushRelayMessage *message)
{
  if (push_relay_message_get_button (message))
    return "pressed";
  return push_relay_message_is_opened (message) ? "opened" : "message";
}

/* A message that nothing handles stays in the inbox. */
static void
dispatch (ClientReceiver *self, PushRelayMessage *message)
{
  GObject *client = self->context->owner;
  guint signal = g_signal_lookup (get_signal_name (message), G_OBJECT_TYPE (client));
  /* Quarks are never freed, and only a topic that has a handler needs one. */
  GQuark topic = g_quark_try_string (push_relay_message_get_topic (message));

  /* Unlike an emission, this finds only handlers with exactly the given detail. */
  if (!g_signal_has_handler_pending (client, signal, 0, FALSE) &&
      !g_signal_has_handler_pending (client, signal, topic, FALSE))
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
  while (is_flowing (self) && self->queue.length > 0 && g_get_monotonic_time () < end) {
    g_autoptr (PushRelayMessage) message = g_queue_pop_head (&self->queue);

    dispatch (self, message);
  }
  client_pending_acks_send (self->acks);
  if (is_flowing (self) && self->drained_due && self->queue.length == 0 &&
      (self->caught_up || self->signed_out)) {
    self->drained_due = FALSE;
    g_signal_emit_by_name (self->context->owner, "drained");
    client_pending_acks_send (self->acks);
  }
  self->dispatching = FALSE;
}

/* The source stays set while this runs, so a handler that runs a main loop is not entered again. */
static gboolean
on_idle (gpointer user_data)
{
  ClientReceiver *self = user_data;
  G_GNUC_UNUSED g_autoptr (GObject) keep_alive = g_object_ref (self->context->owner);

  dispatch_slice (self);
  read_more (self);
  if (is_flowing (self) && self->queue.length > 0)
    return G_SOURCE_CONTINUE;

  client_clear_source (&self->idle);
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
  g_clear_pointer (&self->selection, g_variant_unref);
  g_free (self);
}

void
client_receiver_start (ClientReceiver *self)
{
  self->receiving = TRUE;
  self->drained_due = TRUE;
  self->may_start = TRUE;
  client_receiver_rewind (self);
}

void
client_receiver_stop (ClientReceiver *self)
{
  self->receiving = FALSE;
  close_connection (self);
  client_receiver_rewind (self);
  /* The source must not outlive a client that is dropped, but it removes itself if it is running.
   */
  if (!self->dispatching)
    client_clear_source (&self->idle);
}

void
client_receiver_select_presses (ClientReceiver *self, GVariant *selection)
{
  g_clear_pointer (&self->selection, g_variant_unref);
  self->selection = g_variant_ref (selection);
  close_connection (self);
  client_receiver_rewind (self);
}

gboolean
client_receiver_look_again (ClientReceiver *self)
{
  schedule (self);
  return self->receiving;
}

void
client_receiver_rewind (ClientReceiver *self)
{
  g_queue_clear_full (&self->queue, g_object_unref);
  self->cursor = 0;
  self->skipped_presses = FALSE;
  self->poll.stale = TRUE;
  self->backlog.stale = TRUE;
  self->caught_up = FALSE;
  self->signed_out = FALSE;
  client_retry_reset (&self->retry);
  schedule (self);
}

void
client_receiver_pause (ClientReceiver *self)
{
  g_atomic_int_inc (&self->pauses);
}

void
client_receiver_resume (ClientReceiver *self)
{
  g_atomic_int_add (&self->pauses, -1);
  client_receiver_rewind (self);
}

void
client_receiver_acknowledge (ClientReceiver *self, PushRelayMessage *message)
{
  if (!self->receiving)
    client_pending_acks_forget_deleted (self->acks);
  if (client_message_is_peeked (message) && !client_pending_acks_contains (self->acks, message))
    client_pending_acks_add (self->acks, message);
  client_pending_acks_queue (self->acks, message);
  if (!self->dispatching)
    client_pending_acks_send_soon (self->acks);
}

/* The daemon is asked for the press again, so that it never reaches another user. */
static void
on_offer_due (gpointer receiver, gpointer data)
{
  client_receiver_rewind (receiver);
}

void
client_receiver_decline (ClientReceiver *self, PushRelayMessage *message)
{
  if (push_relay_message_get_button (message))
    client_pending_acks_offer_later (self->acks, message, on_offer_due, self);
  else if (push_relay_message_is_opened (message))
    client_receiver_acknowledge (self, message);
}
