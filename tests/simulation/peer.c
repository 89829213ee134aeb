/* The model's side of one connection. Rules are checked as a packet is sent; it takes effect later.
 */
#include "peer.h"

#include "appwrite/broker-limits.h"
#include "trace.h"

typedef struct {
  Peer *peer;
  RelayTimer *timer;
  MqttPacketType type;
  guint16 packet_id;
  Ticket *ticket;
  GPtrArray *topics;
  gboolean replayed;
  GByteArray *codes; /* the QoS asked for, and then the answer */
} Request;

static void
free_request (gpointer data)
{
  Request *request = data;

  request->peer->model->network.clock->clock.free_timer (request->timer);
  g_ptr_array_unref (request->topics);
  g_byte_array_unref (request->codes);
  g_free (request);
}

void
peer_accept (Wire *wire, gpointer model)
{
  Peer *self = g_new (Peer, 1);

  *self = (Peer){
      .model = model,
      .wire = wire,
      .decoder = mqtt_decoder_new (APPWRITE_MAX_PACKET_SIZE),
      .requests = g_ptr_array_new_with_free_func (free_request),
      .connack_end = G_MAXSIZE,
      .filters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };
  wire->server_data = self;
}

void
peer_forget (Wire *wire)
{
  Peer *self = wire->server_data;

  mqtt_decoder_free (self->decoder);
  g_ptr_array_unref (self->requests);
  g_hash_table_unref (self->filters);
  g_free (self);
}

gboolean
peer_is_for (const Peer *self, const char *project, const char *user)
{
  return ticket_is_for (self->named, project, user);
}

Peer *
model_find_subscriber (Model *self, const char *project, const char *user, const char *client_id)
{
  Peer *found = NULL;

  for (guint i = 0; i < self->network.wires->len; i++) {
    Peer *peer = ((Wire *) self->network.wires->pdata[i])->server_data;

    if (peer->ticket != NULL && peer_is_for (peer, project, user) &&
        g_str_equal (peer->client_id, client_id)) {
      REQUIRE (found == NULL, "%s has two connections", client_id);
      found = peer;
    }
  }
  return found;
}

static gsize
send_packet (Peer *self, const MqttPacket *packet)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  mqtt_packet_encode (packet, MQTT_MAX_PACKET_SIZE, bytes);
  trace ("  #%u < %s %u, code %02x", self->wire->number, mqtt_packet_type_to_string (packet->type),
         packet->packet_id, packet->reason_code);
  wire_write (self->wire, bytes->data, bytes->len);
  return bytes->len;
}

void
peer_disconnect (Peer *self, guint8 reason_code)
{
  if (self->ticket != NULL)
    send_packet (self, &(MqttPacket){.type = MQTT_PACKET_DISCONNECT, .reason_code = reason_code});
  wire_end (self->wire, TRUE);
}

static void
send_push (Peer *self, const Push *push, guint8 qos, gboolean dup)
{
  g_autofree char *payload =
      g_strdup_printf ("{\"messageId\":\"%u\",\"notification\":{\"title\":\"Hi\"}}", push->number);

  send_packet (self,
               &(MqttPacket){
                   .type = MQTT_PACKET_PUBLISH,
                   .packet_id = qos > 0 ? (guint16) (push->number + 1) : 0,
                   .publish = {push->topic, (const guint8 *) payload, strlen (payload), qos, dup},
               });
}

void
peer_offer (Peer *self, Push *push)
{
  gpointer qos;

  if (!peer_is_for (self, push->project, push->user) ||
      !g_hash_table_lookup_extended (self->filters, push->topic, NULL, &qos))
    return;
  if (model_accepts (self->model, self->ticket))
    send_push (self, push, (guint8) GPOINTER_TO_UINT (qos), FALSE);
  else
    peer_disconnect (self, MQTT_REASON_NOT_AUTHORIZED);
}

static void
answer_credential (Peer *self, const Request *request)
{
  MqttProperty method = {MQTT_PROPERTY_AUTHENTICATION_METHOD,
                         .text = appwrite_credential_method (request->ticket->kind)};
  MqttPacket answer = {.type = MQTT_PACKET_AUTH, .properties = {&method, 1}};

  if (!model_accepts (self->model, request->ticket))
    answer.reason_code = MQTT_REASON_NOT_AUTHORIZED;
  if (request->type == MQTT_PACKET_CONNECT) {
    answer.type = MQTT_PACKET_CONNACK;
    answer.reason_code =
        self->model->refuse_with != 0 ? self->model->refuse_with : answer.reason_code;
    self->connack_end = send_packet (self, &answer);
  } else if (answer.reason_code == 0) {
    send_packet (self, &answer);
  }

  if (answer.reason_code != 0) {
    peer_disconnect (self, answer.reason_code);
    return;
  }
  self->ticket = request->ticket;
  request->ticket->was_accepted = TRUE;
}

static void
replay (Peer *self, const char *topic)
{
  g_autoptr (GPtrArray) ledger = g_ptr_array_new ();

  for (guint i = 0; i < self->model->pushes->len; i++) {
    Push *push = self->model->pushes->pdata[i];

    if (peer_is_for (self, push->project, push->user) && g_str_equal (push->topic, topic))
      g_ptr_array_add (ledger, push);
  }
  for (guint i = ledger->len - MIN (ledger->len, APPWRITE_REPLAY_DEPTH); i < ledger->len; i++) {
    const Push *push = ledger->pdata[i];

    if (!g_ptr_array_find (push->acknowledged_by, self->client_id, NULL))
      send_push (self, push, 1, TRUE);
  }
}

/* The first half of a SUBSCRIBE. What is pushed before the second is neither replayed nor live. */
static void
judge_filters (Peer *self, Request *request)
{
  for (guint i = 0; i < request->topics->len; i++) {
    const char *topic = request->topics->pdata[i];

    if (!model_accepts (self->model, self->ticket) ||
        !(model_allows (self->ticket->user, topic) ||
          api_is_subscriber (&self->model->api, self->ticket, topic)))
      request->codes->data[i] = MQTT_REASON_UNSPECIFIED_ERROR;
    else if (self->model->grants_qos_0)
      request->codes->data[i] = 0;
    else if (request->codes->data[i] > 0)
      replay (self, topic);
  }
  request->replayed = TRUE;
}

static void
answer_filters (Peer *self, const Request *request)
{
  gboolean subscribes = request->type == MQTT_PACKET_SUBSCRIBE;

  for (guint i = 0; i < request->topics->len; i++) {
    guint8 code = request->codes->data[i];

    if (subscribes && !mqtt_reason_is_failure (code))
      g_hash_table_insert (self->filters, g_strdup (request->topics->pdata[i]),
                           GUINT_TO_POINTER (code));
    else
      g_hash_table_remove (self->filters, request->topics->pdata[i]);
  }
  send_packet (self, &(MqttPacket){
                         .type = subscribes ? MQTT_PACKET_SUBACK : MQTT_PACKET_UNSUBACK,
                         .packet_id = request->packet_id,
                         .codes = {request->codes->data, request->codes->len},
                     });
}

static gboolean
has_fatal_filter (Peer *self, const Request *request)
{
  for (guint i = 0; i < request->topics->len; i++) {
    const char *topic = request->topics->pdata[i];

    if ((*topic != '0' && topic[strspn (topic, G_CSET_DIGITS)] == '\0') ||
        g_strcmp0 (topic, self->model->bad_topic) == 0)
      return TRUE;
  }
  return FALSE;
}

static void
answer (gpointer user_data)
{
  Request *request = user_data;
  Peer *self = request->peer;
  Network *network = &self->model->network;

  if (!wire_is_working (self->wire)) {
    trace ("  #%u drops a request", self->wire->number);
  } else if (request->ticket != NULL) {
    answer_credential (self, request);
  } else if (request->type == MQTT_PACKET_UNSUBSCRIBE || request->replayed) {
    answer_filters (self, request);
  } else if (request->topics->len > self->model->max_filters) {
    peer_disconnect (self, MQTT_REASON_QUOTA_EXCEEDED);
  } else if (has_fatal_filter (self, request)) {
    wire_end (self->wire, TRUE);
  } else {
    judge_filters (self, request);
    network->clock->clock.set_timer (request->timer, network_draw_time (network));
    return;
  }
  g_ptr_array_remove (self->requests, request);
}

static Request *
add_request (Peer *self, const MqttPacket *packet)
{
  RelayClock *clock = &self->model->network.clock->clock;
  Request *request = g_new (Request, 1);

  *request = (Request){self,
                       clock->new_timer (clock, answer, request),
                       packet->type,
                       packet->packet_id,
                       .topics = g_ptr_array_new_with_free_func (g_free),
                       .codes = g_byte_array_new ()};
  clock->set_timer (request->timer, network_draw_time (&self->model->network));
  g_ptr_array_add (self->requests, request);
  return request;
}

/* For each project and user, over all connections. */
static void
count_against_limit (Peer *self, MqttPacketType type, guint limit)
{
  g_autofree char *key =
      g_strdup_printf ("%d %s %s", type, self->named->project, self->named->user);
  GArray *times = g_hash_table_lookup (self->model->packet_times, key);
  gint64 now = self->model->network.clock->now;

  if (times == NULL) {
    times = g_array_new (FALSE, FALSE, sizeof (gint64));
    g_hash_table_insert (self->model->packet_times, g_steal_pointer (&key), times);
  }
  g_array_append_val (times, now);
  REQUIRE (times->len <= limit ||
               g_array_index (times, gint64, times->len - limit - 1) <= now - G_TIME_SPAN_MINUTE,
           "#%u tripped the limit of %u a minute", self->wire->number, limit);
}

static Ticket *
find_ticket (Peer *self, const MqttPacket *packet)
{
  return ticket_find (
      self->model->tickets,
      mqtt_properties_get_text (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_DATA),
      mqtt_properties_get_user (&packet->properties, "projectId"));
}

static void
take_connect (Peer *self, const MqttPacket *packet)
{
  Ticket *ticket = find_ticket (self, packet);

  REQUIRE (self->named == NULL, "a second CONNECT");
  self->named = ticket;
  self->client_id = g_intern_string (packet->connect.client_id);
  self->clean_start = packet->connect.clean_start;
  count_against_limit (self, packet->type, APPWRITE_CONNECTS_PER_MINUTE);
  add_request (self, packet)->ticket = ticket;
}

static void
take_filters (Peer *self, const MqttPacket *packet)
{
  Request *request = add_request (self, packet);

  for (gsize i = 0; i < packet->filters.count; i++) {
    g_ptr_array_add (request->topics, g_strdup (packet->filters.items[i].filter));
    g_byte_array_append (request->codes, &packet->filters.items[i].qos, 1);
  }
  trace ("    %.20s, of %u", packet->filters.items[0].filter, request->topics->len);
  if (packet->type == MQTT_PACKET_SUBSCRIBE) {
    REQUIRE (!self->clean_start, "a proof subscribed");
    REQUIRE (request->topics->len <= APPWRITE_MAX_FILTERS, "a SUBSCRIBE has too many filters");
    count_against_limit (self, packet->type, APPWRITE_SUBSCRIBES_PER_MINUTE);
    model_find_subscriber (self->model, self->named->project, self->named->user, self->client_id);
  }
}

static void
take_packet (Peer *self, const MqttPacket *packet)
{
  Ticket *ticket;

  self->model->seen[packet->type]++;
  trace ("  #%u > %s %u", self->wire->number, mqtt_packet_type_to_string (packet->type),
         packet->packet_id);
  REQUIRE (packet->type == MQTT_PACKET_CONNECT ||
               (self->ticket != NULL && self->wire->delivered >= self->connack_end),
           "a packet was sent before the CONNACK");

  switch (packet->type) {
  case MQTT_PACKET_CONNECT:
    take_connect (self, packet);
    break;
  case MQTT_PACKET_AUTH:
    ticket = find_ticket (self, packet);
    REQUIRE (peer_is_for (self, ticket->project, ticket->user), "an AUTH for another account");
    add_request (self, packet)->ticket = ticket;
    break;
  case MQTT_PACKET_SUBSCRIBE:
  case MQTT_PACKET_UNSUBSCRIBE:
    take_filters (self, packet);
    break;
  case MQTT_PACKET_PUBACK:
    if (wire_is_working (self->wire))
      g_ptr_array_add (
          ((Push *) self->model->pushes->pdata[packet->packet_id - 1])->acknowledged_by,
          (gpointer) self->client_id);
    break;
  case MQTT_PACKET_PINGREQ:
    send_packet (self, &(MqttPacket){.type = MQTT_PACKET_PINGRESP});
    break;
  default:
    REQUIRE (packet->type == MQTT_PACKET_DISCONNECT, "a packet that no client sends");
    REQUIRE (packet->reason_code == 0 || packet->reason_code == MQTT_REASON_UNSPECIFIED_ERROR,
             "the client objected to good bytes");
  }
}

void
peer_receive (Wire *wire, GBytes *bytes)
{
  Peer *self = wire->server_data;
  g_autoptr (GError) error = NULL;
  MqttPacket packet;
  gsize rest;

  REQUIRE (g_bytes_get_size (bytes) <= APPWRITE_MAX_PACKET_SIZE, "a message is too large");
  mqtt_decoder_feed (self->decoder, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  while (mqtt_decoder_next (self->decoder, &packet, &error))
    take_packet (self, &packet);
  REQUIRE (error == NULL, "the client sent bad bytes: %s", error->message);
  REQUIRE (mqtt_decoder_peek (self->decoder, &rest) == NULL, "a message ends inside a packet");
}
