/* Sends one payload to device tokens.
 *
 * A token is checked, waits in a queue, and is then sent once and never again. A connection
 * signs in and keeps a window of PUBLISH packets under way. When it ends, its unanswered tokens
 * fail, and the waiting ones get a new connection only if the old one did some work. */
#include "config.h"

#include "tools/publisher/publisher.h"

#include "appwrite/credential.h"
#include "appwrite/endpoint.h"
#include "mqtt/session.h"
#include "net/transport.h"
#include "tools/publisher/envelope-writer.h"
#include "util/hs256.h"

#include <glib/gi18n-lib.h>

#define MAX_WINDOW 256U
#define TOPIC_PREFIX "appwrite/push/"
#define KEEP_ALIVE_SECONDS 30
#define JWT_SECONDS 60
#define TIMEOUT (15 * G_TIME_SPAN_SECOND) /* for the CONNACK, and from one PUBACK to the next */
#define MAX_INCOMING_SIZE (256 * 1024)
#define WINDOW_BYTES (4 * 1024 * 1024) /* well below what a transport will hold unwritten */

typedef enum {
  FROM_ARGUMENT,
  FROM_TOP_OF_FILE, /* above any token or heading */
  FROM_FILE,
} Origin;

typedef struct {
  guint16 packet_id;
  char *token; /* (owned) */
} Sent;

typedef struct {
  Publisher *owner;
  RelayTransport *transport; /* (owned) */
  MqttSession *session;      /* (owned) (nullable): until the transport opens */
  char *loss;                /* (owned) (nullable): the transport's last word */

  MqttMessage message; /* all but its topic */
  GQueue sent;         /* (owned) Sent, oldest first */
  guint window;        /* 0 until the CONNACK */

  gint64 now; /* as of the last step */
  gint64 waiting_since;
  gboolean may_reconnect; /* it got work done, and the broker has not asked us to slow down */
} Connection;

struct Publisher {
  PublisherOptions options;
  RelayConnector *connector;
  PublisherResultFunc report;
  gpointer user_data;
  GQueue waiting;         /* (owned) tokens that are not sent yet */
  Connection *connection; /* (owned) (nullable) */
  char *failure;          /* (owned) (nullable): why no more is sent */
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
  Connection *self = user_data;
  g_autofree char *client_id = publisher_make_id ();
  char *password = sign_password (client_id, self->owner->options.key);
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
  Connection *self = user_data;

  mqtt_session_feed (self->session, data, length, self->now);
}

static void
on_lost (const char *reason, gpointer user_data)
{
  Connection *self = user_data;

  self->loss = g_strdup (reason);
}

static Connection *
connection_new (Publisher *owner, gint64 now)
{
  static const RelayTransportEvents events = {on_opened, on_received, on_lost};
  Connection *self = g_new0 (Connection, 1);

  self->owner = owner;
  self->message = (MqttMessage){
      .payload = (const guint8 *) owner->options.payload,
      .payload_length = strlen (owner->options.payload),
      .qos = 1,
      .content_type = "application/json",
      .expiry = owner->options.expiry,
  };
  self->now = self->waiting_since = now;
  self->transport = owner->connector->connect (owner->connector, owner->options.url, &events, self);
  return self;
}

static void
write_output (Connection *self)
{
  g_autoptr (GBytes) output = mqtt_session_take_output (self->session, self->now);

  if (output != NULL)
    self->transport->send (self->transport, output);
}

static void
settle (Connection *self, GList *link, gboolean accepted, const char *reason)
{
  g_autofree Sent *sent = link->data;

  g_queue_delete_link (&self->sent, link);
  self->owner->report (sent->token, accepted, reason, self->owner->user_data);
  g_free (sent->token);
}

/* Fails the tokens that the broker has not answered, for this reason, and frees it. */
static void
connection_close (Connection *self, const char *reason)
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
handle_connack (Connection *self)
{
  gsize by_size = WINDOW_BYTES / (self->message.payload_length + PUBLISHER_MAX_TOKEN_LENGTH);

  self->window =
      MIN (mqtt_session_get_receive_maximum (self->session), CLAMP (by_size, 1, MAX_WINDOW));
}

static void
handle_puback (Connection *self, const MqttEvent *event)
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
read_answers (Connection *self)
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
send_token (Connection *self, char *token)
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
get_answer_deadline (Connection *self)
{
  return self->window == 0 || self->sent.length > 0 ? self->waiting_since + TIMEOUT : G_MAXINT64;
}

/* Reports the answers that have come, and sends waiting tokens. Returns why the connection is over,
 * or NULL while it is not. */
static char *
connection_step (Connection *self, gint64 now)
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
  while (self->sent.length < self->window && self->owner->waiting.length > 0)
    send_token (self, g_queue_pop_head (&self->owner->waiting));
  if (self->session != NULL)
    write_output (self);
  return NULL;
}

static gint64
connection_get_deadline (Connection *self)
{
  gint64 answer = get_answer_deadline (self);
  gint64 session = self->session != NULL ? mqtt_session_get_deadline (self->session) : G_MAXINT64;

  return MIN (answer, session);
}

char *
publisher_parse_endpoint (const char *text, GError **error)
{
  g_autofree char *pasted = g_strstrip (g_strdup (text));
  g_autofree char *url = g_strconcat (strstr (pasted, "://") ? "" : "mqtts://", pasted, NULL);

  return appwrite_push_url_normalize (url, error);
}

Publisher *
publisher_new (const PublisherOptions *options, RelayConnector *connector, PublisherResultFunc func,
               gpointer user_data)
{
  Publisher *self = g_new0 (Publisher, 1);

  *self = (Publisher){*options, connector, func, user_data, G_QUEUE_INIT};
  return self;
}

void
publisher_free (Publisher *self)
{
  g_warn_if_fail (publisher_is_idle (self));

  if (self->connection != NULL)
    connection_close (self->connection, "");
  g_free (self->failure);
  g_free (self);
}

/* A broker may answer these with a DISCONNECT (MQTT 1.5.4), which would fail other tokens too. */
static gboolean
has_discouraged_character (const char *token)
{
  for (const char *at = token; *at != '\0'; at = g_utf8_next_char (at)) {
    gunichar c = g_utf8_get_char (at);

    if (g_unichar_iscntrl (c) || (c & 0xFFFE) == 0xFFFE || (c >= 0xFDD0 && c <= 0xFDEF))
      return TRUE;
  }
  return FALSE;
}

/* A broker would accept these for a device that does not exist. */
static gboolean
is_quoted (const char *token)
{
  static const char *const quotes[] = {"\"", "'", "`", "‘", "“", "„"};

  for (gsize i = 0; i < G_N_ELEMENTS (quotes); i++) {
    if (g_str_has_prefix (token, quotes[i]))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_separator (char c)
{
  return c == ',' || c == ';';
}

static const char *
find_fault (const char *token, gsize length, gboolean is_text, Origin origin)
{
  if (length == 0 || length > PUBLISHER_MAX_TOKEN_LENGTH)
    return _ ("A token must have from 1 to 4,096 bytes.");
  if (!is_text)
    return _ ("A token must be UTF-8 text. Save the file as UTF-8.");
  if (is_separator (token[0]) || is_separator (token[length - 1]))
    return _ ("A token must not begin or end with a comma or semicolon. Save the one column of "
              "tokens as plain text.");
  if (origin != FROM_ARGUMENT && strpbrk (token, ",;\t") != NULL)
    return _ ("The line has a comma, semicolon or tab, like a row of several columns. Save the one "
              "column of tokens as plain text. If it is one token, give it as an argument.");
  if (is_quoted (token))
    return _ ("A token must not be in quotes. Save the one column of tokens as plain text.");
  if (origin == FROM_TOP_OF_FILE && strchr (token, ' ') != NULL)
    return _ ("The line has a space, like a title. Remove it from the file. If it is a token, give "
              "it as an argument.");
  if (strpbrk (token, "/+#") != NULL || has_discouraged_character (token))
    return _ ("A token must not contain /, +, # or a control character.");
  return NULL;
}

/* Returns whether it is fit to be a token. */
static gboolean
add (Publisher *self, const char *token, gsize length, Origin origin)
{
  g_autofree char *text =
      g_utf8_make_valid (token, (gssize) MIN (length, PUBLISHER_MAX_TOKEN_LENGTH));
  const char *fault = find_fault (text, length, g_utf8_validate_len (token, length, NULL), origin);

  if (fault != NULL || self->failure != NULL)
    self->report (text, FALSE, fault != NULL ? fault : self->failure, self->user_data);
  else
    g_queue_push_tail (&self->waiting, g_steal_pointer (&text));
  return fault == NULL;
}

void
publisher_add (Publisher *self, const char *token, gsize length)
{
  add (self, token, length, FROM_ARGUMENT);
}

gboolean
publisher_wants_tokens (Publisher *self)
{
  return self->waiting.length < MAX_WINDOW;
}

gboolean
publisher_is_idle (Publisher *self)
{
  return self->waiting.length == 0 &&
         (self->connection == NULL || self->connection->sent.length == 0);
}

void
publisher_give_up (Publisher *self, const char *reason)
{
  if (self->connection != NULL)
    connection_close (g_steal_pointer (&self->connection), reason);
  if (self->failure == NULL)
    /* Translators: %s is a sentence that says why. */
    self->failure = g_strdup_printf (_ ("Not sent. %s"), reason);

  while (self->waiting.length > 0) {
    g_autofree char *token = g_queue_pop_head (&self->waiting);

    self->report (token, FALSE, self->failure, self->user_data);
  }
}

gint64
publisher_step (Publisher *self, gint64 now)
{
  if (self->connection != NULL) {
    g_autofree char *end = connection_step (self->connection, now);

    if (end != NULL && self->connection->may_reconnect)
      connection_close (g_steal_pointer (&self->connection), end);
    else if (end != NULL)
      publisher_give_up (self, end);
  }

  if (self->connection == NULL && self->waiting.length > 0)
    self->connection = connection_new (self, now);
  return self->connection != NULL ? connection_get_deadline (self->connection) : G_MAXINT64;
}

static gboolean
is_invisible (const char *character)
{
  gunichar c = g_utf8_get_char (character);

  return g_unichar_isspace (c) || g_unichar_type (c) == G_UNICODE_FORMAT;
}

const char *
publisher_trim (const char *text, gsize *length)
{
  const char *end = text + *length;

  if (!g_utf8_validate_len (text, *length, NULL))
    return text;

  while (text < end && is_invisible (text))
    text = g_utf8_next_char (text);
  while (text < end && is_invisible (g_utf8_prev_char (end)))
    end = g_utf8_prev_char (end);
  *length = (gsize) (end - text);
  return text;
}

static gboolean
is_column_name (const char *line)
{
  return g_regex_match_simple ("^\"?((device|push|registration|target|client|fcm|apns)[ _-]?)*"
                               "(token|identifier|id|device)s?:?\"?$",
                               line, G_REGEX_CASELESS, 0);
}

static guint
end_line (PublisherTokenReader *self, Publisher *publisher)
{
  gsize length = self->length;
  const char *token = publisher_trim (self->line, &length);
  g_autofree char *first = self->has_begun ? NULL : g_utf8_make_valid (token, (gssize) length);

  self->length = 0;
  if (length == 0)
    return 0;
  /* A broker would accept a heading for a device that does not exist. */
  if (first != NULL && is_column_name (first)) {
    self->has_begun = TRUE;
    g_strlcpy (self->heading, first, sizeof self->heading);
    return 0;
  }
  self->has_begun |= add (publisher, token, length, self->has_begun ? FROM_FILE : FROM_TOP_OF_FILE);
  return 1;
}

guint
publisher_token_reader_feed (PublisherTokenReader *self, const char *data, gsize length,
                             Publisher *publisher)
{
  guint count = 0;

  if (length == 0)
    return end_line (self, publisher);

  for (gsize i = 0; i < length; i++) {
    if (data[i] == '\n' || data[i] == '\r') {
      count += end_line (self, publisher);
      self->cut = FALSE;
    } else if (self->length == sizeof self->line) {
      /* It fails now, since its end may never come. Trimmed, a part could pass for a token. */
      add (publisher, self->line, self->length, FROM_FILE);
      count++;
      self->length = 0;
      self->cut = TRUE;
    } else if (!self->cut) {
      self->line[self->length++] = data[i];
    }
  }
  return count;
}
