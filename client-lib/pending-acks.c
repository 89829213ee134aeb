/* Remembers each message that the app was given until the daemon has deleted it, so that none is
 * given twice and no acknowledgement is lost. */
#include "pending-acks.h"

#include <stdlib.h>
#include <unistd.h>

#define FIRST_OFFER_DELAY_MS 1000
#define MAX_OFFERS 5

typedef enum {
  ACK_IN_HAND, /* the app has it */
  ACK_OFFERED, /* the app failed on it, and may have it again */
  ACK_QUEUED,
  ACK_DELETED,
} AckState;

typedef struct {
  guint64 id;      /* first, as it is the key */
  gint64 received; /* ids start over if the daemon's state is deleted */
  AckState state;

  guint offers;
  GSource *timer; /* (owned) (nullable) for the next offer, with what it calls */
  ClientFunc due;
  gpointer owner;
} PendingAck;

struct ClientPendingAcks {
  const ClientContext *context;
  GHashTable *acks; /* (owned) a set of PendingAck */
  GArray *due;      /* (owned) the ids that are queued, and in no call */
  GArray *deleted;  /* (owned) the ids that are still in `acks` for all that */
  guint calls;      /* not answered yet */
  ClientRetry retry;
};

typedef struct {
  ClientPendingAcks *owner;
  GArray *ids; /* (owned) */
} Batch;

/* What exit() looks after, under one lock. */
G_LOCK_DEFINE_STATIC (buses);
static GSList *buses;     /* of GWeakRef */
static GSList *instances; /* of ClientPendingAcks */
static pid_t process;

static void
pending_ack_free (gpointer data)
{
  client_clear_source (&((PendingAck *) data)->timer);
  g_free (data);
}

static GArray *
new_ids (void)
{
  return g_array_new (FALSE, FALSE, sizeof (guint64));
}

static ClientCall
make_call (ClientPendingAcks *self, GArray *ids, ClientCallFlags flags)
{
  GVariant *list =
      g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, ids->data, ids->len, sizeof (guint64));

  return (ClientCall){"Acknowledge", g_variant_new ("(s@at)", self->context->app, list), NULL,
                      flags};
}

static void send_due (ClientPendingAcks *self, ClientCallFlags flags);

static void
on_acknowledged (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree Batch *batch = user_data;
  g_autoptr (GArray) ids = batch->ids;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);
  ClientPendingAcks *self = batch->owner;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  self->calls--;
  /* Signing out has deleted them just as well. */
  if (!reply && !g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SIGNED_IN)) {
    g_array_append_vals (self->due, ids->data, ids->len);
    client_retry_fail (&self->retry, error);
    return;
  }

  for (guint i = 0; i < ids->len; i++) {
    PendingAck *ack = g_hash_table_lookup (self->acks, &g_array_index (ids, guint64, i));

    if (ack && ack->state == ACK_QUEUED)
      ack->state = ACK_DELETED;
  }
  g_array_append_vals (self->deleted, ids->data, ids->len);
  if (self->due->len == 0)
    client_retry_reset (&self->retry);
  else if (!self->retry.timer)
    send_due (self, CLIENT_CALL_DEFAULT);
}

static void
send_due (ClientPendingAcks *self, ClientCallFlags flags)
{
  if (self->due->len == 0)
    return;

  Batch *batch = g_new (Batch, 1);
  ClientCall call = make_call (self, self->due, flags);

  *batch = (Batch){self, self->due};
  self->due = new_ids ();
  self->calls++;
  client_call_in_background (self->context, &call, on_acknowledged, batch);
}

static void
on_retry (gpointer user_data)
{
  send_due (user_data, CLIENT_CALL_DEFAULT);
}

static void
on_exit_send (gpointer data, gpointer user_data)
{
  ClientPendingAcks *self = data;

  if (!g_main_context_acquire (self->context->main_context))
    return;
  send_due (self, CLIENT_CALL_DEFAULT);
  g_main_context_release (self->context->main_context);
}

static void
flush_buses (void)
{
  /* A forked child has no thread that would do the writing. */
  if (getpid () != process)
    return;

  G_LOCK (buses);
  g_slist_foreach (instances, on_exit_send, NULL);
  for (GSList *each = buses; each; each = each->next) {
    g_autoptr (GDBusConnection) bus = g_weak_ref_get (each->data);

    if (bus)
      g_dbus_connection_flush_sync (bus, NULL, NULL);
  }
  G_UNLOCK (buses);
}

/* Returns the reference that holds `bus`, or else one that is empty. */
static GWeakRef *
find_slot (GDBusConnection *bus)
{
  GWeakRef *empty = NULL;

  for (GSList *each = buses; each; each = each->next) {
    g_autoptr (GDBusConnection) known = g_weak_ref_get (each->data);

    if (known == bus)
      return each->data;
    if (!known)
      empty = each->data;
  }
  if (!empty) {
    empty = g_new0 (GWeakRef, 1);
    buses = g_slist_prepend (buses, empty);
  }
  return empty;
}

void
client_flush_at_exit (GDBusConnection *bus)
{
  G_LOCK (buses);
  if (!buses) {
    process = getpid ();
    atexit (flush_buses);
  }
  g_weak_ref_set (find_slot (bus), bus);
  G_UNLOCK (buses);
}

ClientPendingAcks *
client_pending_acks_new (const ClientContext *context)
{
  ClientPendingAcks *self = g_new0 (ClientPendingAcks, 1);

  self->context = context;
  self->acks = g_hash_table_new_full (g_int64_hash, g_int64_equal, pending_ack_free, NULL);
  self->deleted = new_ids ();
  self->due = new_ids ();
  self->retry = (ClientRetry){.context = context, .again = on_retry, .user_data = self};
  G_LOCK (buses);
  instances = g_slist_prepend (instances, self);
  G_UNLOCK (buses);
  return self;
}

void
client_pending_acks_stop (ClientPendingAcks *self)
{
  send_due (self, CLIENT_CALL_DEFAULT);
  client_retry_reset (&self->retry);
  /* The client may hold the last reference to the connection, which would go with its queue. */
  if (g_hash_table_size (self->acks) > 0)
    g_dbus_connection_flush (self->context->bus, NULL, NULL, NULL);
  g_hash_table_remove_all (self->acks);
}

void
client_pending_acks_free (ClientPendingAcks *self)
{
  G_LOCK (buses);
  instances = g_slist_remove (instances, self);
  G_UNLOCK (buses);
  g_hash_table_unref (self->acks);
  g_array_unref (self->due);
  g_array_unref (self->deleted);
  g_free (self);
}

static PendingAck *
find (ClientPendingAcks *self, PushRelayMessage *message)
{
  guint64 id = push_relay_message_get_entry_id (message);
  PendingAck *ack = g_hash_table_lookup (self->acks, &id);

  return ack && ack->received == push_relay_message_get_received (message) ? ack : NULL;
}

void
client_pending_acks_add (ClientPendingAcks *self, PushRelayMessage *message)
{
  PendingAck *ack = find (self, message);

  if (!ack) {
    ack = g_new0 (PendingAck, 1);
    ack->id = push_relay_message_get_entry_id (message);
    ack->received = push_relay_message_get_received (message);
    g_hash_table_add (self->acks, ack);
  }
  ack->state = ACK_IN_HAND;
}

gboolean
client_pending_acks_contains (ClientPendingAcks *self, PushRelayMessage *message)
{
  PendingAck *ack = find (self, message);

  return ack && ack->state != ACK_OFFERED;
}

void
client_pending_acks_forget_deleted (ClientPendingAcks *self)
{
  for (guint i = 0; i < self->deleted->len; i++)
    g_hash_table_remove (self->acks, &g_array_index (self->deleted, guint64, i));
  g_array_set_size (self->deleted, 0);
}

static gboolean
on_offer_timer (gpointer user_data)
{
  PendingAck *ack = user_data;

  client_clear_source (&ack->timer);
  ack->state = ACK_OFFERED;
  ack->due (ack->owner, NULL);
  return G_SOURCE_REMOVE;
}

void
client_pending_acks_offer_later (ClientPendingAcks *self, PushRelayMessage *message, ClientFunc due,
                                 gpointer owner)
{
  PendingAck *ack = find (self, message);

  if (!ack || ack->state != ACK_IN_HAND || ack->timer || ack->offers == MAX_OFFERS)
    return;

  GSource *timer = g_timeout_source_new (FIRST_OFFER_DELAY_MS << ack->offers++);
  ack->due = due;
  ack->owner = owner;
  ack->timer = client_attach_source (self->context, timer, on_offer_timer, ack);
}

void
client_pending_acks_queue (ClientPendingAcks *self, PushRelayMessage *message)
{
  PendingAck *ack = find (self, message);

  if (!ack || ack->state == ACK_QUEUED || ack->state == ACK_DELETED)
    return;
  ack->state = ACK_QUEUED;
  client_clear_source (&ack->timer);
  g_array_append_val (self->due, ack->id);
}

void
client_pending_acks_send (ClientPendingAcks *self)
{
  send_due (self, CLIENT_CALL_DEFAULT);
}

void
client_pending_acks_send_soon (ClientPendingAcks *self)
{
  if (self->calls == 0)
    send_due (self, CLIENT_CALL_DEFAULT);
}

void
client_pending_acks_resume (ClientPendingAcks *self)
{
  client_retry_reset (&self->retry);
  send_due (self, CLIENT_CALL_NO_START);
}

/* Acknowledging twice is harmless, so this need not wait for the calls that are under way, whose
 * replies go to a context that may not be running. */
void
client_pending_acks_flush (ClientPendingAcks *self, GTask *task)
{
  g_autoptr (GArray) ids = new_ids ();
  GHashTableIter iter;
  PendingAck *ack;

  g_hash_table_iter_init (&iter, self->acks);
  while (g_hash_table_iter_next (&iter, (gpointer *) &ack, NULL)) {
    if (ack->state == ACK_QUEUED)
      g_array_append_val (ids, ack->id);
  }

  if (ids->len == 0) {
    client_skip_call (task);
    return;
  }

  ClientCall call = make_call (self, ids, CLIENT_CALL_DEFAULT);
  client_call (self->context, &call, task);
}
