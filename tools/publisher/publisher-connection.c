/* One connection of the publisher: signs in, then keeps a window of PUBLISH packets under way. */
#include "config.h"

#include "tools/publisher/publisher-connection.h"

#include "appwrite/credential.h"
#include "mqtt/session.h"
#include "tools/publisher/envelope-writer.h"
#include "util/hs256.h"

#include <glib/gi18n-lib.h>

#define TOPIC_PREFIX "appwrite/push/"
#define KEEP_ALIVE_SECONDS 30
#define JWT_SECONDS 60
#define TIMEOUT (15 * G_TIME_SPAN_SECOND) /* for the CONNACK, and from one PUBACK to the next */
#define MAX_INCOMING_SIZE (256 * 1024)
#define WINDOW_BYTES (4 * 1024 * 1024) /* well below what a transport will hold unwritten */

typedef struct {
  guint16 packet_id;
  char *token; /* (owned) */
} Sent;

struct PublisherConnection {
  PublisherJob *job;
  RelayTransport *transport; /* (owned) */
  MqttSession *session;      /* (owned) (nullable): until the transport opens */
  char *loss;                /* (owned) (nullable): the transport's last word */

  MqttMessage message; /* all but its topic */
  GQueue sent;         /* (owned) Sent, oldest first */
  guint window;        /* 0 until the CONNACK */

  gint64 now; /* as of the last step */
  gint64 waiting_since;
  gboolean may_reconnect;
};

static char *
sign_password (const char *client_id, const char *key)
{
  gint64 issued = g_get_real_time () / G_USEC_PER_SEC;
  g_autofree char *claims =
      g_strdup_printf ("{\"iss\":\"appwrite\",\"sub\":\"%s\",\"scope\":\"server\","
                       "\"iat\":%" G_GINT64_FORMAT ",\"exp\":%" G_GINT64_FORMAT "}",
                       client_id, issued, issued + JWT_SECONDS);

  return relay_hs256_sign (claims, (const guint8 *) key, strlen (key));
}

static void
on_opened (gpointer user_data)
{
  PublisherConnection *self = user_data;
  g_autofree char *client_id = publisher_make_id ();
  char *password = sign_password (client_id, self->job->options.key);
  MqttConnectOptions options = {
      .client_id = client_id,
      .clean_start = TRUE,
      .keep_alive = KEEP_ALIVE_SECONDS,
      .max_incoming = MAX_INCOMING_SIZE,
      .username = "server",
      .password = password,
  };

  self->session = mqtt_session_new (&options, self->now);
  relay_secret_free (password);
}

static void
on_received (const guint8 *data, gsize length, gpointer user_data)
{
  PublisherConnection *self = user_data;

  mqtt_session_feed (self->session, data, length, self->now);
}

static void
on_lost (const char *reason, gpointer user_data)
{
  PublisherConnection *self = user_data;

  self->loss = g_strdup (reason);
}

PublisherConnection *
publisher_connection_new (PublisherJob *job, RelayConnector *connector, gint64 now)
{
  static const RelayTransportEvents events = {on_opened, on_received, on_lost};
  PublisherConnection *self = g_new0 (PublisherConnection, 1);

  self->job = job;
  self->message = (MqttMessage){
      .payload = (const guint8 *) job->options.payload,
      .payload_length = strlen (job->options.payload),
      .qos = 1,
      .content_type = "application/json",
      .expiry = job->options.expiry,
  };
  self->now = self->waiting_since = now;
  self->transport = connector->connect (connector, job->options.url, &events, self);
  return self;
}

static void
write_output (PublisherConnection *self)
{
  g_autoptr (GBytes) output = mqtt_session_take_output (self->session, self->now);

  if (output != NULL)
    self->transport->send (self->transport, output);
}

static void
settle (PublisherConnection *self, GList *link, gboolean accepted, const char *reason)
{
  g_autofree Sent *sent = link->data;

  g_queue_delete_link (&self->sent, link);
  self->job->report (sent->token, accepted, reason, self->job->user_data);
  g_free (sent->token);
}

void
publisher_connection_close (PublisherConnection *self, const char *reason)
{
  /* Translators: %s is a sentence that says why. */
  g_autofree char *doubt = g_strdup_printf (_ ("Sent, but not confirmed. %s"), reason);

  while (self->sent.head != NULL)
    settle (self, self->sent.head, FALSE, doubt);

  if (self->session != NULL) {
    mqtt_session_disconnect (self->session, MQTT_REASON_SUCCESS, FALSE);
    write_output (self);
    mqtt_session_free (self->session);
  }
  self->transport->close (self->transport);
  g_free (self->loss);
  g_free (self);
}

static void
handle_connack (PublisherConnection *self)
{
  gsize by_size = WINDOW_BYTES / (self->message.payload_length + PUBLISHER_MAX_TOKEN_LENGTH);

  self->window = MIN (mqtt_session_get_receive_maximum (self->session),
                      CLAMP (by_size, 1, PUBLISHER_MAX_WINDOW));
}

static void
handle_puback (PublisherConnection *self, const MqttEvent *event)
{
  GList *link = self->sent.head;

  /* The session lets only the ids of our packets through. */
  while (((Sent *) link->data)->packet_id != event->packet_id)
    link = link->next;

  settle (self, link, !mqtt_reason_is_failure (event->reason_code),
          event->reason_code != MQTT_REASON_SUCCESS ? event->reason : NULL);
  self->waiting_since = self->now;
  self->may_reconnect = TRUE;
}

static gboolean
means_slow_down (guint8 code)
{
  return code == MQTT_REASON_SERVER_BUSY || code == MQTT_REASON_MESSAGE_RATE_TOO_HIGH ||
         code == MQTT_REASON_QUOTA_EXCEEDED;
}

static char *
read_answers (PublisherConnection *self)
{
  MqttEvent event;

  while (mqtt_session_next_event (self->session, self->now, &event)) {
    switch (event.type) {
    case MQTT_EVENT_CONNECTED:
      handle_connack (self);
      break;
    case MQTT_EVENT_PUBLISHED:
      handle_puback (self, &event);
      break;
    case MQTT_EVENT_REFUSED:
      return g_strdup_printf (_ ("The broker refused the connection: %s"), event.reason);
    case MQTT_EVENT_DISCONNECTED:
      self->may_reconnect &= !means_slow_down (event.reason_code);
      return g_strdup_printf (_ ("The broker ended the connection: %s"), event.reason);
    case MQTT_EVENT_FAILED:
      return g_strdup (event.reason);
    default:
      break;
    }
  }
  return NULL;
}

static void
send_token (PublisherConnection *self, char *token)
{
  g_autofree char *topic = g_strconcat (TOPIC_PREFIX, token, NULL);
  MqttMessage message = self->message;
  Sent sent = {.token = token};
  guint8 code;

  message.topic = topic;
  code = mqtt_session_publish (self->session, &message, &sent.packet_id);
  g_queue_push_tail (&self->sent, g_memdup2 (&sent, sizeof sent));
  if (code != MQTT_REASON_SUCCESS) {
    g_autofree char *reason = mqtt_reason_describe (code, NULL);

    settle (self, self->sent.tail, FALSE, reason);
  }
}

static gint64
get_answer_deadline (PublisherConnection *self)
{
  return self->window == 0 || self->sent.length > 0 ? self->waiting_since + TIMEOUT : G_MAXINT64;
}

char *
publisher_connection_step (PublisherConnection *self, gint64 now)
{
  char *end;

  self->now = now;
  /* What came before a loss counts. */
  if (self->session != NULL && (end = read_answers (self)) != NULL)
    return end;
  if (self->loss != NULL)
    return g_strdup (self->loss);
  if (now >= get_answer_deadline (self))
    return g_strdup (_ ("The broker did not answer in time."));

  if (self->window > 0 && self->sent.length == 0)
    self->waiting_since = now;
  while (self->sent.length < self->window && self->job->waiting.length > 0)
    send_token (self, g_queue_pop_head (&self->job->waiting));
  if (self->session != NULL)
    write_output (self);
  return NULL;
}

gint64
publisher_connection_get_deadline (PublisherConnection *self)
{
  gint64 answer = get_answer_deadline (self);
  gint64 session = self->session != NULL ? mqtt_session_get_deadline (self->session) : G_MAXINT64;

  return MIN (answer, session);
}

gboolean
publisher_connection_is_idle (PublisherConnection *self)
{
  return self->sent.length == 0;
}

gboolean
publisher_connection_may_reconnect (PublisherConnection *self)
{
  return self->may_reconnect;
}
