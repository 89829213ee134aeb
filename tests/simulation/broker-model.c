/* The model's credentials and messages. Its side of a connection is in peer.c. */
#include "broker-model.h"

#include "appwrite/broker-limits.h"
#include "trace.h"

static void
free_push (gpointer data)
{
  Push *push = data;

  g_free (push->topic);
  g_ptr_array_unref (push->acknowledged_by);
  g_free (push);
}

void
model_init (Model *self, FakeClock *clock)
{
  *self = (Model){
      .date = clock->date,
      .max_filters = APPWRITE_MAX_FILTERS,
      .tickets = g_ptr_array_new_with_free_func (ticket_free),
      .pushes = g_ptr_array_new_with_free_func (free_push),
      .packet_times =
          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref),
  };
  network_init (&self->network, clock);
  api_init (&self->api, &self->network, self->tickets);
  self->network.accept = peer_accept;
  self->network.receive = peer_receive;
  self->network.forget = peer_forget;
  self->network.server = self;
}

void
model_clear (Model *self)
{
  api_clear (&self->api);
  network_clear (&self->network);
  g_ptr_array_unref (self->tickets);
  g_ptr_array_unref (self->pushes);
  g_hash_table_unref (self->packet_times);
}

static Ticket *
add_ticket (Model *self, const char *project, const char *user, guint session, gint64 lifetime)
{
  Ticket *ticket = g_new (Ticket, 1);
  gint64 expires = 0;

  *ticket = (Ticket){self->tickets->len, APPWRITE_CREDENTIAL_SESSION, NULL, project, user,
                     RELAY_NEVER,        .session = session};
  if (lifetime != RELAY_NEVER) {
    expires = (self->date + self->network.clock->now + lifetime) / G_USEC_PER_SEC;
    ticket->kind = APPWRITE_CREDENTIAL_JWT;
    ticket->valid_until = expires * G_USEC_PER_SEC - self->date;
  }
  ticket_write (ticket, expires);
  g_ptr_array_add (self->tickets, ticket);
  return ticket;
}

Ticket *
model_issue (Model *self, const char *project, const char *user, gint64 lifetime)
{
  return add_ticket (self, project, user, self->tickets->len, lifetime);
}

Ticket *
model_renew (Model *self, const Ticket *ticket, gint64 lifetime)
{
  Ticket *renewed = add_ticket (self, ticket->project, ticket->user, ticket->session, lifetime);

  if (ticket->valid_until == 0)
    renewed->valid_until = 0;
  return renewed;
}

static Peer *
get_peer (Model *self, guint index)
{
  return ((Wire *) self->network.wires->pdata[index])->server_data;
}

void
model_revoke (Model *self, Ticket *ticket)
{
  for (guint i = 0; i < self->tickets->len; i++) {
    Ticket *other = self->tickets->pdata[i];

    if (other->session == ticket->session)
      other->valid_until = 0;
  }
  api_delete_targets (&self->api, ticket->session, FALSE);
  for (guint i = 0; i < self->network.wires->len; i++) {
    if (get_peer (self, i)->ticket != NULL &&
        get_peer (self, i)->ticket->session == ticket->session)
      peer_disconnect (get_peer (self, i), MQTT_REASON_NOT_AUTHORIZED);
  }
}

Push *
model_push (Model *self, const char *project, const char *user, const char *topic)
{
  Push *push = g_new (Push, 1);

  *push = (Push){self->pushes->len, project, user, g_strdup (topic), g_ptr_array_new ()};
  g_ptr_array_add (self->pushes, push);
  trace ("push %u to %.20s of %s/%s", push->number, topic, project, user);
  for (guint i = 0; i < self->network.wires->len; i++)
    peer_offer (get_peer (self, i), push);
  return push;
}
