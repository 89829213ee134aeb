/* A client session's life: what it sends within the server's limits, and what the server's packets
 * and the passing of time mean for it. */
#include "config.h"

#include "mqtt/session.h"

#include "mqtt/decoder.h"
#include "mqtt/flags.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define PING_TIMEOUT (10 * G_TIME_SPAN_SECOND)

/* How the first record starts when a TLS server answers plain text. */
#define TLS_ALERT 0x15
#define TLS_HANDSHAKE 0x16

/* Session Expiry, Maximum Packet Size, and the three of authentication. */
#define MAX_CONNECT_PROPERTIES 5

typedef enum {
  MQTT_SESSION_CONNECTING,
  MQTT_SESSION_CONNECTED,
  MQTT_SESSION_ENDED,
} MqttSessionState;

/* One of our packets that awaits its answer. */
typedef struct {
  MqttPacketType answer;
  gsize n_codes;
} MqttRequest;

struct MqttSession {
  MqttSessionState state;
  gboolean clean_start;
  gboolean has_expiry;
  gboolean reauthenticating;

  MqttDecoder *decoder;       /* (owned) */
  GByteArray *output;         /* (owned) */
  GQueue full_output;         /* GBytes (owned): what precedes `output` */
  gsize max_output;           /* for one mqtt_session_take_output() */
  GArray *subscription_ids;   /* (owned): guint32, of the last event */
  GPtrArray *user_properties; /* (owned) (nullable): of the last event */
  char *reason;               /* (owned) (nullable): likewise */
  guint8 unreported_failure;  /* its reason code, or 0 */

  GHashTable *requests; /* (owned): packet id → MqttRequest */
  guint16 last_packet_id;
  guint16 unacknowledged; /* PUBLISH packets among the requests */

  gsize max_outgoing;
  guint16 receive_maximum;
  guint8 maximum_qos;
  gboolean has_subscription_ids;

  gint64 keep_alive; /* 0 for none */
  gint64 last_output;
  gint64 silent_since; /* the later of the last input and the first unanswered PINGREQ */
  gboolean ping_unanswered;
};

static GBytes *
steal_output (MqttSession *self)
{
  gsize length;
  guint8 *data = g_byte_array_steal (self->output, &length);

  return g_bytes_new_take (data, length);
}

/* FALSE if the packet is too large for the server. */
static gboolean
queue_packet (MqttSession *self, const MqttPacket *packet)
{
  if (self->output->len > 0 && mqtt_packet_measure (packet) > self->max_output - self->output->len)
    g_queue_push_tail (&self->full_output, steal_output (self));
  return mqtt_packet_encode (packet, self->max_outgoing, self->output); /* [MQTT-3.2.2-15] */
}

GBytes *
mqtt_session_take_output (MqttSession *self, gint64 now)
{
  GBytes *bytes = g_queue_pop_head (&self->full_output);

  if (bytes == NULL && self->output->len > 0)
    bytes = steal_output (self);
  if (bytes != NULL)
    self->last_output = now;
  return bytes;
}

/* Our DISCONNECT may not have the codes that are a server's alone (MQTT 3.14.2.1). */
static guint8
get_client_code (guint8 reason_code)
{
  if (reason_code == MQTT_REASON_UNSUPPORTED_PROTOCOL_VERSION ||
      reason_code == MQTT_REASON_QOS_NOT_SUPPORTED)
    return MQTT_REASON_PROTOCOL_ERROR;
  return reason_code == MQTT_REASON_KEEP_ALIVE_TIMEOUT ? MQTT_REASON_UNSPECIFIED_ERROR
                                                       : reason_code;
}

/* Ends the session, with MQTT_EVENT_FAILED as its next event. */
static void
fail (MqttSession *self, guint8 reason_code, const char *detail)
{
  queue_packet (self, &(MqttPacket){.type = MQTT_PACKET_DISCONNECT,
                                    .reason_code = get_client_code (reason_code)});
  self->state = MQTT_SESSION_ENDED;
  self->unreported_failure = reason_code;
  g_free (self->reason);
  self->reason = mqtt_reason_describe (reason_code, detail);
}

/* Returns the end of what it added. */
static MqttProperty *
add_authentication (MqttProperty *next, const MqttAuthentication *authentication)
{
  *next++ = (MqttProperty){MQTT_PROPERTY_AUTHENTICATION_METHOD, .text = authentication->method};
  *next++ = (MqttProperty){MQTT_PROPERTY_AUTHENTICATION_DATA, .text = authentication->data,
                           .length = strlen (authentication->data)};
  if (authentication->property_name != NULL)
    *next++ = (MqttProperty){MQTT_PROPERTY_USER, .name = authentication->property_name,
                             .text = authentication->property_value};
  return next;
}

/* Without its credentials a session cannot go on. */
static void
queue_credentials (MqttSession *self, const MqttPacket *packet)
{
  if (!queue_packet (self, packet))
    fail (self, MQTT_REASON_PACKET_TOO_LARGE, "the credential does not fit a packet");
}

static void
queue_connect (MqttSession *self, const MqttConnectOptions *options)
{
  MqttProperty properties[MAX_CONNECT_PROPERTIES];
  MqttProperty *next = properties;
  MqttPacket packet = {
      .type = MQTT_PACKET_CONNECT,
      .connect.client_id = options->client_id,
      .connect.clean_start = options->clean_start,
      .connect.keep_alive = options->keep_alive,
      .connect.username = options->username,
      .connect.password = options->password,
      .connect.password_length = options->password != NULL ? strlen (options->password) : 0,
  };

  if (options->session_expiry > 0)
    *next++ = (MqttProperty){MQTT_PROPERTY_SESSION_EXPIRY, options->session_expiry};
  if (options->max_incoming > 0)
    *next++ = (MqttProperty){MQTT_PROPERTY_MAXIMUM_PACKET_SIZE, options->max_incoming};
  if (options->authentication != NULL)
    next = add_authentication (next, options->authentication);

  packet.properties = (MqttProperties){properties, (gsize) (next - properties)};
  queue_credentials (self, &packet);
}

void
mqtt_session_reauthenticate (MqttSession *self, const MqttAuthentication *authentication)
{
  MqttProperty properties[MAX_CONNECT_PROPERTIES];
  MqttProperty *end = add_authentication (properties, authentication);
  MqttPacket packet = {
      .type = MQTT_PACKET_AUTH,
      .reason_code = MQTT_REASON_REAUTHENTICATE,
      .properties = {properties, (gsize) (end - properties)},
  };

  g_return_if_fail (!self->reauthenticating);
  if (self->state != MQTT_SESSION_CONNECTED)
    return;

  self->reauthenticating = TRUE;
  queue_credentials (self, &packet);
}

static gboolean
can_request (MqttSession *self)
{
  return self->state == MQTT_SESSION_CONNECTED && g_hash_table_size (self->requests) < G_MAXUINT16;
}

/* Gives the packet an id that is not in use [MQTT-2.2.1-3], and queues it if it fits. */
static gboolean
queue_request (MqttSession *self, MqttPacket *packet, MqttRequest request)
{
  guint16 id = self->last_packet_id;

  do
    id++;
  while (id == 0 || g_hash_table_contains (self->requests, GUINT_TO_POINTER (id)));

  packet->packet_id = id;
  if (!queue_packet (self, packet))
    return FALSE;

  self->last_packet_id = id;
  g_hash_table_insert (self->requests, GUINT_TO_POINTER (id), g_memdup2 (&request, sizeof request));
  return TRUE;
}

/* Shortens the list of filters to the longest that fits. Doubling before bisecting keeps the cost
 * near that of the packet itself, however many filters are left for later ones. */
static void
fit_filters (MqttSession *self, MqttPacket *packet)
{
  gsize fits = 0;
  gsize too_many = packet->filters.count + 1;

  while (fits + 1 < too_many) {
    packet->filters.count = MIN (2 * fits + 1, (fits + too_many) / 2);
    if (mqtt_packet_measure (packet) <= self->max_outgoing)
      fits = packet->filters.count;
    else
      too_many = packet->filters.count;
  }
  packet->filters.count = fits;
}

static gsize
queue_filters (MqttSession *self, MqttPacket *packet, MqttPacketType answer, guint16 *packet_id)
{
  fit_filters (self, packet);
  if (packet->filters.count == 0 || !can_request (self) ||
      !queue_request (self, packet, (MqttRequest){answer, packet->filters.count}))
    return 0;

  *packet_id = packet->packet_id;
  return packet->filters.count;
}

gsize
mqtt_session_subscribe (MqttSession *self, const MqttSubscription *subscriptions, gsize count,
                        guint32 subscription_id, guint16 *packet_id)
{
  const MqttProperty id = {MQTT_PROPERTY_SUBSCRIPTION_ID, subscription_id};
  MqttPacket packet = {
      .type = MQTT_PACKET_SUBSCRIBE,
      .properties = {&id, subscription_id != 0 && self->has_subscription_ids ? 1 : 0},
      .filters = {subscriptions, count},
  };

  return queue_filters (self, &packet, MQTT_PACKET_SUBACK, packet_id);
}

gsize
mqtt_session_unsubscribe (MqttSession *self, const char *const *filters, gsize count,
                          guint16 *packet_id)
{
  g_autofree MqttSubscription *items = g_new0 (MqttSubscription, count);
  MqttPacket packet = {.type = MQTT_PACKET_UNSUBSCRIBE, .filters = {items, count}};

  for (gsize i = 0; i < count; i++)
    items[i].filter = filters[i];
  return queue_filters (self, &packet, MQTT_PACKET_UNSUBACK, packet_id);
}

static MqttProperty *
list_message_properties (const MqttMessage *message, gsize *count)
{
  const char *const *pairs = message->user_properties;
  gsize n_pairs = pairs != NULL ? g_strv_length ((char **) pairs) / 2 : 0;
  MqttProperty *properties = g_new (MqttProperty, 2 + n_pairs);
  MqttProperty *next = properties;

  if (message->expiry > 0)
    *next++ = (MqttProperty){MQTT_PROPERTY_MESSAGE_EXPIRY, message->expiry};
  if (message->content_type != NULL)
    *next++ = (MqttProperty){MQTT_PROPERTY_CONTENT_TYPE, .text = message->content_type};
  for (gsize i = 0; i < n_pairs; i++)
    *next++ = (MqttProperty){MQTT_PROPERTY_USER, .name = pairs[2 * i], .text = pairs[2 * i + 1]};

  *count = (gsize) (next - properties);
  return properties;
}

guint8
mqtt_session_publish (MqttSession *self, const MqttMessage *message, guint16 *packet_id)
{
  MqttPacket packet = {
      .type = MQTT_PACKET_PUBLISH,
      .publish = {message->topic, message->payload, message->payload_length, message->qos},
  };
  g_autofree MqttProperty *properties = list_message_properties (message, &packet.properties.count);
  gboolean queued;

  packet.properties.items = properties;
  if (self->state != MQTT_SESSION_CONNECTED)
    return MQTT_REASON_UNSPECIFIED_ERROR;
  if (message->qos > self->maximum_qos) /* [MQTT-3.2.2-11] */
    return MQTT_REASON_QOS_NOT_SUPPORTED;

  if (message->qos == 0)
    queued = queue_packet (self, &packet);
  else if (self->unacknowledged < self->receive_maximum && can_request (self)) /* [MQTT-3.3.4-7] */
    queued = queue_request (self, &packet, (MqttRequest){MQTT_PACKET_PUBACK});
  else
    return MQTT_REASON_RECEIVE_MAXIMUM_EXCEEDED;
  if (!queued)
    return MQTT_REASON_PACKET_TOO_LARGE;

  if (message->qos > 0)
    self->unacknowledged++;
  *packet_id = packet.packet_id;
  return MQTT_REASON_SUCCESS;
}

guint16
mqtt_session_get_receive_maximum (MqttSession *self)
{
  return self->receive_maximum;
}

void
mqtt_session_acknowledge (MqttSession *self, guint16 packet_id)
{
  if (self->state == MQTT_SESSION_CONNECTED)
    queue_packet (self, &(MqttPacket){.type = MQTT_PACKET_PUBACK, .packet_id = packet_id});
}

void
mqtt_session_disconnect (MqttSession *self, guint8 reason_code, gboolean discard)
{
  const MqttProperty expire_now = {MQTT_PROPERTY_SESSION_EXPIRY, 0};
  MqttPacket packet = {
      .type = MQTT_PACKET_DISCONNECT,
      .reason_code = reason_code,
      .properties = {&expire_now, discard && self->has_expiry ? 1 : 0},
  };

  if (self->state == MQTT_SESSION_CONNECTED)
    queue_packet (self, &packet);
  self->state = MQTT_SESSION_ENDED;
}

MqttSession *
mqtt_session_new (const MqttConnectOptions *options, gint64 now)
{
  MqttSession *self = g_new0 (MqttSession, 1);
  gsize max_incoming = options->max_incoming;

  self->clean_start = options->clean_start;
  self->has_expiry = options->session_expiry > 0;
  self->decoder = mqtt_decoder_new (max_incoming > 0 ? max_incoming : MQTT_MAX_PACKET_SIZE);
  mqtt_decoder_truncate_large_messages (self->decoder);
  self->output = g_byte_array_new ();
  self->max_output = options->max_outgoing > 0 ? options->max_outgoing : G_MAXSIZE;
  self->subscription_ids = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->requests = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->max_outgoing = options->max_outgoing > 0 ? options->max_outgoing : MQTT_MAX_PACKET_SIZE;
  self->keep_alive = options->keep_alive * G_TIME_SPAN_SECOND;
  self->last_output = now;
  queue_connect (self, options);
  return self;
}

void
mqtt_session_free (MqttSession *self)
{
  mqtt_decoder_free (self->decoder);
  g_byte_array_unref (self->output);
  g_queue_clear_full (&self->full_output, (GDestroyNotify) g_bytes_unref);
  g_array_unref (self->subscription_ids);
  g_hash_table_unref (self->requests);
  g_clear_pointer (&self->user_properties, g_ptr_array_unref);
  g_free (self->reason);
  g_free (self);
}

void
mqtt_session_feed (MqttSession *self, const guint8 *data, gsize length, gint64 now)
{
  if (self->state == MQTT_SESSION_ENDED || length == 0)
    return;
  mqtt_decoder_feed (self->decoder, data, length);
  self->silent_since = now;
}

static gboolean
complain (const MqttPacket *packet, MqttError code, const char *complaint, GError **error)
{
  g_set_error (error, MQTT_ERROR, (int) code, "%s: %s", mqtt_packet_type_to_string (packet->type),
               complaint);
  return FALSE;
}

static gboolean
report_outcome (MqttSession *self, const MqttPacket *packet, MqttEventType type, MqttEvent *event)
{
  const char *detail = mqtt_properties_get_text (&packet->properties, MQTT_PROPERTY_REASON_STRING);

  event->type = type;
  event->reason_code = packet->reason_code;
  if (packet->reason_code == MQTT_REASON_SUCCESS && detail == NULL) {
    /* The common PUBACK, which should cost no allocation. */
    event->reason = type == MQTT_EVENT_DISCONNECTED ? "Normal disconnection" : "Success";
  } else {
    g_free (self->reason);
    event->reason = self->reason = mqtt_reason_describe (packet->reason_code, detail);
  }
  if (type == MQTT_EVENT_REFUSED || type == MQTT_EVENT_DISCONNECTED)
    self->state = MQTT_SESSION_ENDED;
  return TRUE;
}

static void
adopt_limits (MqttSession *self, const MqttProperties *limits)
{
  const MqttProperty *keep_alive = mqtt_properties_find (limits, MQTT_PROPERTY_SERVER_KEEP_ALIVE);
  gsize largest =
      mqtt_properties_get_number (limits, MQTT_PROPERTY_MAXIMUM_PACKET_SIZE, G_MAXUINT32);

  if (keep_alive != NULL) /* [MQTT-3.2.2-21] */
    self->keep_alive = keep_alive->number * G_TIME_SPAN_SECOND;
  self->max_outgoing = MIN (self->max_outgoing, largest);
  self->receive_maximum =
      (guint16) mqtt_properties_get_number (limits, MQTT_PROPERTY_RECEIVE_MAXIMUM, G_MAXUINT16);
  self->maximum_qos = (guint8) mqtt_properties_get_number (limits, MQTT_PROPERTY_MAXIMUM_QOS, 1);
  self->has_subscription_ids =
      mqtt_properties_get_number (limits, MQTT_PROPERTY_SUBSCRIPTION_IDS_AVAILABLE, 1) != 0;
}

static gboolean
handle_connack (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  if (self->state != MQTT_SESSION_CONNECTING) /* [MQTT-3.2.0-2] */
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "it came twice", error);
  if (mqtt_reason_is_failure (packet->reason_code))
    return report_outcome (self, packet, MQTT_EVENT_REFUSED, event);
  if (self->clean_start && packet->connack.session_present) /* [MQTT-3.2.2-2] */
    return complain (packet, MQTT_ERROR_BAD_VALUE, "a session is present after Clean Start", error);

  adopt_limits (self, &packet->properties);
  self->state = MQTT_SESSION_CONNECTED;
  event->type = MQTT_EVENT_CONNECTED;
  event->session_present = packet->connack.session_present;
  return TRUE;
}

static const char *const *
list_user_properties (MqttSession *self, const MqttProperties *properties)
{
  for (gsize i = 0; i < properties->count; i++) {
    if (properties->items[i].id != MQTT_PROPERTY_USER)
      continue;
    if (self->user_properties == NULL)
      self->user_properties = g_ptr_array_new_null_terminated (2, NULL, TRUE);
    g_ptr_array_add (self->user_properties, (gpointer) properties->items[i].name);
    g_ptr_array_add (self->user_properties, (gpointer) properties->items[i].text);
  }
  return self->user_properties != NULL ? (const char *const *) self->user_properties->pdata : NULL;
}

static void
list_subscription_ids (MqttSession *self, const MqttProperties *properties, MqttEvent *event)
{
  g_array_set_size (self->subscription_ids, 0);
  for (gsize i = 0; i < properties->count; i++) {
    if (properties->items[i].id == MQTT_PROPERTY_SUBSCRIPTION_ID)
      g_array_append_val (self->subscription_ids, properties->items[i].number);
  }
  event->subscription_ids = (const guint32 *) self->subscription_ids->data;
  event->n_subscription_ids = self->subscription_ids->len;
}

/* Incoming packet ids are not tracked: Appwrite reuses them, and sends any number at once. */
static gboolean
handle_publish (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  const MqttProperties *properties = &packet->properties;

  if (packet->publish.qos > 1)
    return complain (packet, MQTT_ERROR_UNSUPPORTED_QOS, "QoS 2 was not asked for", error);
  if (mqtt_properties_find (properties, MQTT_PROPERTY_TOPIC_ALIAS) != NULL) /* [MQTT-3.1.2-27] */
    return complain (packet, MQTT_ERROR_BAD_TOPIC_ALIAS, "no Topic Alias was allowed", error);

  event->type = MQTT_EVENT_MESSAGE;
  event->redelivered = packet->publish.dup;
  event->truncated = packet->publish.truncated;
  list_subscription_ids (self, properties, event);
  event->message = (MqttMessage){
      .topic = packet->publish.topic,
      .payload = packet->publish.payload,
      .payload_length = packet->publish.payload_length,
      .qos = packet->publish.qos,
      .content_type = mqtt_properties_get_text (properties, MQTT_PROPERTY_CONTENT_TYPE),
      .user_properties = list_user_properties (self, properties),
      .expiry = mqtt_properties_get_number (properties, MQTT_PROPERTY_MESSAGE_EXPIRY, 0),
  };
  return TRUE;
}

static gboolean
handle_answer (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  gpointer key = GUINT_TO_POINTER (packet->packet_id);
  const MqttRequest *request = g_hash_table_lookup (self->requests, key);

  if (request == NULL || request->answer != packet->type)
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "it answers nothing", error);
  if (packet->codes.count != request->n_codes) /* [MQTT-3.8.4-6] */
    return complain (packet, MQTT_ERROR_BAD_VALUE, "it has not one code for each filter", error);
  g_hash_table_remove (self->requests, key);

  if (packet->type == MQTT_PACKET_PUBACK) {
    self->unacknowledged--;
    return report_outcome (self, packet, MQTT_EVENT_PUBLISHED, event);
  }
  event->type =
      packet->type == MQTT_PACKET_SUBACK ? MQTT_EVENT_SUBSCRIBED : MQTT_EVENT_UNSUBSCRIBED;
  event->codes = packet->codes.items;
  event->n_codes = packet->codes.count;
  return TRUE;
}

static gboolean
handle_auth (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  if (!self->reauthenticating || packet->reason_code != MQTT_REASON_SUCCESS)
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "no such step was expected", error);

  self->reauthenticating = FALSE;
  event->type = MQTT_EVENT_REAUTHENTICATED;
  return TRUE;
}

/* Whether the packet makes an event. */
static gboolean
handle_packet (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  *event = (MqttEvent){.packet_id = packet->packet_id};

  switch (packet->type) {
  case MQTT_PACKET_CONNACK:
    return handle_connack (self, packet, event, error);
  case MQTT_PACKET_PUBLISH:
    return handle_publish (self, packet, event, error);
  case MQTT_PACKET_PUBACK:
  case MQTT_PACKET_SUBACK:
  case MQTT_PACKET_UNSUBACK:
    return handle_answer (self, packet, event, error);
  case MQTT_PACKET_AUTH:
    return handle_auth (self, packet, event, error);
  case MQTT_PACKET_DISCONNECT:
    return report_outcome (self, packet, MQTT_EVENT_DISCONNECTED, event);
  case MQTT_PACKET_PINGRESP:
    self->ping_unanswered = FALSE;
    return FALSE;
  default:
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "only a client may send it", error);
  }
}

/* A wrong port or scheme shows in the first byte. What follows could look like a length, and so
 * keep us waiting. */
static gboolean
check_greeting (MqttSession *self, GError **error)
{
  gsize length;
  const guint8 *greeting = mqtt_decoder_peek (self->decoder, &length);
  guint type = length > 0 ? greeting[0] >> MQTT_HEADER_TYPE_SHIFT : MQTT_PACKET_CONNACK;
  const char *complaint;

  if (type == MQTT_PACKET_CONNACK || type == MQTT_PACKET_AUTH || type == MQTT_PACKET_DISCONNECT)
    return TRUE;

  if (greeting[0] == 'H')
    complaint = _ ("The server answered with HTTP. Try a ws:// or wss:// address.");
  else if (greeting[0] == TLS_ALERT || greeting[0] == TLS_HANDSHAKE)
    complaint = _ ("The server answered with TLS. Try an mqtts:// or wss:// address.");
  else
    complaint = _ ("The server did not answer as an MQTT broker does. Check the address and port.");
  g_set_error_literal (error, MQTT_ERROR, MQTT_ERROR_UNEXPECTED_PACKET, complaint);
  return FALSE;
}

static gboolean
read_event (MqttSession *self, MqttEvent *event)
{
  g_autoptr (GError) error = NULL;
  MqttPacket packet;

  if (self->state == MQTT_SESSION_CONNECTING)
    check_greeting (self, &error);
  while (error == NULL && mqtt_decoder_next (self->decoder, &packet, &error)) {
    if (handle_packet (self, &packet, event, &error))
      return TRUE;
  }

  if (g_error_matches (error, MQTT_ERROR, MQTT_ERROR_UNSUPPORTED_VERSION))
    fail (self, mqtt_error_get_reason_code (error),
          _ ("The broker speaks MQTT 3.1.1, but MQTT 5 is needed."));
  else if (error != NULL)
    fail (self, mqtt_error_get_reason_code (error), error->message);
  return FALSE;
}

static gint64
get_silence_deadline (MqttSession *self)
{
  if (!self->ping_unanswered)
    return G_MAXINT64;
  if (self->keep_alive == 0)
    return self->silent_since + PING_TIMEOUT;
  return self->silent_since + MIN (self->keep_alive, PING_TIMEOUT);
}

gint64
mqtt_session_get_deadline (MqttSession *self)
{
  gint64 silence_deadline = get_silence_deadline (self);

  if (self->unreported_failure != 0)
    return 0;
  if (self->state != MQTT_SESSION_CONNECTED)
    return G_MAXINT64;
  if (self->keep_alive == 0)
    return silence_deadline;
  /* Early, since proxies cut an idle connection at 60 s, which is also the usual keep-alive. */
  return MIN (self->last_output + self->keep_alive / 4 * 3, silence_deadline);
}

static void
queue_ping (MqttSession *self, gint64 now)
{
  queue_packet (self, &(MqttPacket){.type = MQTT_PACKET_PINGREQ});
  self->last_output = now;
  if (!self->ping_unanswered)
    self->silent_since = now;
  self->ping_unanswered = TRUE;
}

void
mqtt_session_ping (MqttSession *self, gint64 now)
{
  if (self->state == MQTT_SESSION_CONNECTED && !self->ping_unanswered)
    queue_ping (self, now);
}

static void
keep_alive (MqttSession *self, gint64 now)
{
  if (self->state != MQTT_SESSION_CONNECTED || now < mqtt_session_get_deadline (self))
    return;

  if (now >= get_silence_deadline (self))
    fail (self, MQTT_REASON_KEEP_ALIVE_TIMEOUT, _ ("The broker stopped answering."));
  else
    queue_ping (self, now); /* [MQTT-3.1.2-20] */
}

gboolean
mqtt_session_next_event (MqttSession *self, gint64 now, MqttEvent *event)
{
  g_clear_pointer (&self->user_properties, g_ptr_array_unref);
  if (self->state != MQTT_SESSION_ENDED && read_event (self, event))
    return TRUE;

  keep_alive (self, now);
  if (self->unreported_failure == 0)
    return FALSE;

  *event = (MqttEvent){
      .type = MQTT_EVENT_FAILED,
      .reason_code = self->unreported_failure,
      .reason = self->reason,
  };
  self->unreported_failure = 0;
  return TRUE;
}
