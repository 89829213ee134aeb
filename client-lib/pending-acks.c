/* Remembers each message that the app was given until the daemon has deleted it, so that none is
 * given twice and no acknowledgement is lost. */
#include "pending-acks.h"

#include "private.h"
#include "retry.h"

typedef struct {
  guint64 id;      /* first, as it is the key */
  gint64 received; /* ids start over if the daemon's state is deleted */
  gboolean settled;
} Receipt;

struct ClientReceipts {
  const ClientLink *link;
  GHashTable *receipts; /* (owned) a set of Receipt */
  GArray *due;          /* (owned) the ids that are settled, and in no call */
  ClientRetry retry;
};

typedef struct {
  ClientReceipts *owner;
  GArray *ids; /* (owned) */
} Batch;

static GArray *
new_ids (void)
{
  return g_array_new (FALSE, FALSE, sizeof (guint64));
}

static ClientCall
make_call (ClientReceipts *self, GArray *ids, ClientCallFlags flags)
{
  GVariant *list =
      g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, ids->data, ids->len, sizeof (guint64));

  return (ClientCall){"Acknowledge", g_variant_new ("(s@at)", self->link->app, list), NULL, flags};
}

static void
on_acknowledged (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree Batch *batch = user_data;
  g_autoptr (GArray) ids = batch->ids;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);
  ClientReceipts *self = batch->owner;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  /* Signing out has deleted them just as well. */
  if (!reply && !g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SIGNED_IN)) {
    g_array_append_vals (self->due, ids->data, ids->len);
    client_retry_fail (&self->retry, error);
    return;
  }

  for (guint i = 0; i < ids->len; i++)
    g_hash_table_remove (self->receipts, &g_array_index (ids, guint64, i));
  if (self->due->len == 0)
    client_retry_reset (&self->retry);
}

static void
send_due (ClientReceipts *self, ClientCallFlags flags)
{
  if (self->due->len == 0)
    return;

  Batch *batch = g_new (Batch, 1);
  ClientCall call = make_call (self, self->due, flags);

  *batch = (Batch){self, self->due};
  self->due = new_ids ();
  client_call_in_background (self->link, &call, on_acknowledged, batch);
  /* GDBus writes on another thread, and the app may be about to exit. This waits only for the
   * socket to the bus; a failure comes back as the call's. */
  g_dbus_connection_flush_sync (self->link->bus, NULL, NULL);
}

static void
on_retry (gpointer user_data)
{
  send_due (user_data, CLIENT_CALL_DEFAULT);
}

ClientReceipts *
client_receipts_new (const ClientLink *link)
{
  ClientReceipts *self = g_new0 (ClientReceipts, 1);

  self->link = link;
  self->receipts = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->due = new_ids ();
  self->retry = (ClientRetry){.link = link, .again = on_retry, .user_data = self};
  return self;
}

void
client_receipts_free (ClientReceipts *self)
{
  send_due (self, CLIENT_CALL_DEFAULT);
  client_retry_reset (&self->retry);
  g_hash_table_unref (self->receipts);
  g_array_unref (self->due);
  g_free (self);
}

void
client_receipts_add (ClientReceipts *self, PushRelayMessage *message)
{
  Receipt *receipt = g_new0 (Receipt, 1);

  receipt->id = push_relay_message_get_entry_id (message);
  receipt->received = client_message_get_received (message);
  g_hash_table_add (self->receipts, receipt);
}

static Receipt *
find (ClientReceipts *self, PushRelayMessage *message)
{
  guint64 id = push_relay_message_get_entry_id (message);
  Receipt *receipt = g_hash_table_lookup (self->receipts, &id);

  return receipt && receipt->received == client_message_get_received (message) ? receipt : NULL;
}

gboolean
client_receipts_contains (ClientReceipts *self, PushRelayMessage *message)
{
  return find (self, message) != NULL;
}

void
client_receipts_settle (ClientReceipts *self, PushRelayMessage *message)
{
  Receipt *receipt = find (self, message);

  if (!receipt || receipt->settled)
    return;
  receipt->settled = TRUE;
  g_array_append_val (self->due, receipt->id);
}

void
client_receipts_send (ClientReceipts *self)
{
  send_due (self, CLIENT_CALL_DEFAULT);
}

void
client_receipts_resume (ClientReceipts *self)
{
  client_retry_reset (&self->retry);
  send_due (self, CLIENT_CALL_NO_START);
}

/* Acknowledging twice is harmless, so this need not wait for the calls that are under way, whose
 * replies go to a context that may not be running. */
void
client_receipts_flush (ClientReceipts *self, GTask *task)
{
  g_autoptr (GArray) ids = new_ids ();
  GHashTableIter iter;
  Receipt *receipt;

  g_hash_table_iter_init (&iter, self->receipts);
  while (g_hash_table_iter_next (&iter, (gpointer *) &receipt, NULL)) {
    if (receipt->settled)
      g_array_append_val (ids, receipt->id);
  }

  if (ids->len == 0) {
    g_task_return_pointer (task, g_variant_ref_sink (g_variant_new ("()")),
                           (GDestroyNotify) g_variant_unref);
    return;
  }

  ClientCall call = make_call (self, ids, CLIENT_CALL_DEFAULT);
  client_call (self->link, &call, task);
}
