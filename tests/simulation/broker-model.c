/* The model's credentials and messages. Its side of a connection is in peer.c. */
#include "peer.h"
#include "trace.h"

static void
free_ticket (gpointer data)
{
  g_free (((Ticket *) data)->secret);
  g_free (data);
}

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
      .tickets = g_ptr_array_new_with_free_func (free_ticket),
      .pushes = g_ptr_array_new_with_free_func (free_push),
      .connect_times =
          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref),
  };
  network_init (&self->network, clock);
  self->network.accept = peer_accept;
  self->network.receive = peer_receive;
  self->network.forget = peer_forget;
  self->network.server = self;
}

void
model_clear (Model *self)
{
  network_clear (&self->network);
  g_ptr_array_unref (self->tickets);
  g_ptr_array_unref (self->pushes);
  g_hash_table_unref (self->connect_times);
}

static char *
write_jwt (const Ticket *ticket, gint64 expires)
{
  g_autofree char *claims =
      g_strdup_printf ("{\"userId\":\"%s\",\"sessionId\":\"%u\",\"exp\":%" G_GINT64_FORMAT "}",
                       ticket->user, ticket->number, expires);
  g_autofree char *encoded = g_base64_encode ((const guchar *) claims, strlen (claims));

  g_strdelimit (g_strdelimit (encoded, "+", '-'), "/", '_');
  return g_strdup_printf ("e30.%.*s.c2ln", (int) strcspn (encoded, "="), encoded);
}

static char *
write_session (const Ticket *ticket)
{
  g_autofree char *json =
      g_strdup_printf ("{\"id\":\"%s\",\"secret\":\"%u\"}", ticket->user, ticket->number);

  return g_base64_encode ((const guchar *) json, strlen (json));
}

Ticket *
model_issue (Model *self, const char *project, const char *user, gint64 lifetime)
{
  Ticket *ticket = g_new (Ticket, 1);

  *ticket =
      (Ticket){self->tickets->len, APPWRITE_CREDENTIAL_SESSION, NULL, project, user, RELAY_NEVER};
  if (lifetime == RELAY_NEVER) {
    ticket->secret = write_session (ticket);
  } else {
    gint64 expires = (self->date + self->network.clock->now + lifetime) / G_USEC_PER_SEC;

    ticket->kind = APPWRITE_CREDENTIAL_JWT;
    ticket->valid_until = expires * G_USEC_PER_SEC - self->date;
    ticket->secret = write_jwt (ticket, expires);
  }
  g_ptr_array_add (self->tickets, ticket);
  return ticket;
}

static Peer *
get_peer (Model *self, guint index)
{
  return ((Wire *) self->network.wires->pdata[index])->server_data;
}

void
model_revoke (Model *self, Ticket *ticket)
{
  ticket->valid_until = 0;
  for (guint i = 0; i < self->network.wires->len; i++) {
    if (get_peer (self, i)->ticket == ticket)
      peer_disconnect (get_peer (self, i), MQTT_REASON_NOT_AUTHORIZED);
  }
}

gboolean
model_accepts (Model *self, const Ticket *ticket)
{
  return ticket->valid_until > self->network.clock->now;
}

gboolean
model_allows (const char *user, const char *topic)
{
  if (g_str_has_prefix (topic, "users/"))
    return g_str_equal (topic + strlen ("users/"), user);
  return g_str_has_prefix (topic, "news");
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

Peer *
model_find_subscriber (Model *self, const char *project, const char *user, const char *client_id)
{
  Peer *found = NULL;

  for (guint i = 0; i < self->network.wires->len; i++) {
    Peer *peer = get_peer (self, i);

    if (peer->subscribe_times->len > 0 && peer_is_for (peer, project, user) &&
        g_str_equal (peer->client_id, client_id)) {
      REQUIRE (found == NULL, "%s has two subscribed connections", client_id);
      found = peer;
    }
  }
  return found;
}
