/* Both ends of a connection under test. */
#include "net-rig.h"

#include <string.h>

static void
note_event (Rig *self, RigEvent event)
{
  g_assert_nonnull (self->transport);
  g_assert_null (self->reason);
  if (self->close_in == event)
    rig_close (self);
}

static void
on_opened (gpointer user_data)
{
  Rig *self = user_data;

  g_assert_false (self->opened);
  note_event (self, RIG_EVENT_OPENED);
  self->opened = TRUE;
}

static void
on_received (const guint8 *data, gsize length, gpointer user_data)
{
  Rig *self = user_data;

  g_assert_true (self->opened);
  g_assert_cmpuint (length, >, 0);
  note_event (self, RIG_EVENT_RECEIVED);
  g_byte_array_append (self->received, data, length);
}

static void
on_lost (const char *reason, gpointer user_data)
{
  Rig *self = user_data;

  note_event (self, RIG_EVENT_LOST);
  g_test_message ("Lost: %s", reason);
  self->reason = g_strdup (reason);
}

static void
keep_result (GObject *source, GAsyncResult *result, gpointer slot)
{
  *(GAsyncResult **) slot = g_object_ref (result);
}

static gboolean
is_secure (Rig *self)
{
  return g_str_equal (self->scheme, "wss") || g_str_equal (self->scheme, "mqtts");
}

gboolean
rig_is_websocket (Rig *self)
{
  return g_str_has_prefix (self->scheme, "ws");
}

void
rig_trust (Rig *self, const char *ca_file)
{
  g_autoptr (GError) error = NULL;

  g_clear_pointer (&self->connector, relay_net_connector_free);
  self->connector = relay_net_connector_new (ca_file, &error);
  g_assert_no_error (error);
}

Rig *
rig_new (const char *scheme)
{
  Rig *self = g_new0 (Rig, 1);
  g_autoptr (GSocketAddress) loopback = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) bound = NULL;

  self->scheme = scheme;
  self->certificate = certificate_new ("IP:127.0.0.1", 1);
  self->received = g_byte_array_new ();
  self->listener = g_socket_listener_new ();
  g_assert_true (g_socket_listener_add_address (self->listener, loopback, G_SOCKET_TYPE_STREAM,
                                                G_SOCKET_PROTOCOL_TCP, NULL, &bound, NULL));
  self->port = g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));
  rig_trust (self, self->certificate->file);
  return self;
}

Rig *
rig_new_open (const char *scheme)
{
  Rig *self = rig_new (scheme);

  rig_dial (self, NULL, "");
  rig_accept (self);
  rig_open (self);
  return self;
}

void
rig_free (Rig *self)
{
  if (self->transport)
    rig_close (self);
  g_clear_pointer (&self->connector, relay_net_connector_free);
  rig_hang_up (self);
  g_socket_listener_close (self->listener);
  g_object_unref (self->listener);
  certificate_free (self->certificate);
  g_byte_array_unref (self->received);
  g_free (self->reason);
  g_free (self);
}

void
rig_dial (Rig *self, const char *host, const char *path)
{
  static const RelayTransportEvents events = {on_opened, on_received, on_lost};
  g_autofree char *url =
      host ? g_strdup_printf ("%s://%s%s", self->scheme, host, path)
           : g_strdup_printf ("%s://127.0.0.1:%u%s", self->scheme, self->port, path);

  self->transport = self->connector->connect (self->connector, url, &events, self);
}

void
rig_accept (Rig *self)
{
  g_autoptr (GAsyncResult) result = NULL;

  g_socket_listener_accept_async (self->listener, NULL, keep_result, &result);
  RUN_UNTIL (result);
  self->accepted = g_socket_listener_accept_finish (self->listener, result, NULL, NULL);
  self->peer = G_IO_STREAM (g_object_ref (self->accepted));
}

gboolean
rig_start_tls (Rig *self, Certificate *certificate)
{
  g_autoptr (GAsyncResult) result = NULL;

  g_object_unref (self->peer);
  self->peer = g_tls_server_connection_new (G_IO_STREAM (self->accepted), certificate->tls, NULL);
  g_tls_connection_handshake_async (G_TLS_CONNECTION (self->peer), G_PRIORITY_DEFAULT, NULL,
                                    keep_result, &result);
  RUN_UNTIL (result);
  return g_tls_connection_handshake_finish (G_TLS_CONNECTION (self->peer), result, NULL);
}

static gboolean
try_read (Rig *self, void *data, gsize length)
{
  GInputStream *input = g_io_stream_get_input_stream (self->peer);
  g_autoptr (GAsyncResult) result = NULL;
  gsize count = 0;

  g_input_stream_read_all_async (input, data, length, G_PRIORITY_DEFAULT, NULL, keep_result,
                                 &result);
  RUN_UNTIL (result);
  g_input_stream_read_all_finish (input, result, &count, NULL);
  return count == length;
}

char *
rig_read_headers (Rig *self)
{
  GString *text = g_string_new (NULL);

  while (!g_str_has_suffix (text->str, "\r\n\r\n")) {
    char byte = 0;

    g_assert_true (try_read (self, &byte, 1));
    g_string_append_c (text, byte);
  }
  return g_string_free (text, FALSE);
}

char *
rig_build_answer (const char *request, const char *headers)
{
  const char *key = strstr (request, "Sec-WebSocket-Key: ") + strlen ("Sec-WebSocket-Key: ");
  g_autoptr (GChecksum) sha1 = g_checksum_new (G_CHECKSUM_SHA1);
  guint8 digest[20];
  gsize length = sizeof digest;

  g_checksum_update (sha1, (const guchar *) key, strcspn (key, "\r"));
  g_checksum_update (sha1, (const guchar *) "258EAFA5-E914-47DA-95CA-C5AB0DC85B11", -1);
  g_checksum_get_digest (sha1, digest, &length);

  g_autofree char *accept = g_base64_encode (digest, length);
  return g_strdup_printf ("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                          "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n%s\r\n",
                          accept, headers ? headers : "Sec-WebSocket-Protocol: mqtt\r\n");
}

void
rig_open (Rig *self)
{
  if (is_secure (self))
    g_assert_true (rig_start_tls (self, self->certificate));
  if (rig_is_websocket (self)) {
    g_autofree char *request = rig_read_headers (self);
    g_autofree char *answer = rig_build_answer (request, NULL);

    rig_write_text (self, answer);
  }
  RUN_UNTIL (self->opened || self->reason);
  g_assert_cmpstr (self->reason, ==, NULL);
}

void
rig_send (Rig *self, const void *data, gsize length)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, length);

  self->transport->send (self->transport, bytes);
}

void
rig_close (Rig *self)
{
  RelayTransport *transport = g_steal_pointer (&self->transport);

  transport->close (transport);
}

void
rig_assert_lost (Rig *self, const char *words)
{
  RUN_UNTIL (self->reason);
  g_assert_cmpstr (strstr (self->reason, words) ? words : self->reason, ==, words);
}

gboolean
rig_write (Rig *self, const void *data, gsize length)
{
  GOutputStream *output = g_io_stream_get_output_stream (self->peer);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GAsyncResult) result = NULL;

  g_output_stream_write_all_async (output, data, length, G_PRIORITY_DEFAULT, cancellable,
                                   keep_result, &result);
  RUN_UNTIL (result || self->reason);
  if (!result)
    g_cancellable_cancel (cancellable);
  RUN_UNTIL (result);
  return g_output_stream_write_all_finish (output, result, NULL, NULL) && !self->reason;
}

gboolean
rig_write_text (Rig *self, const char *text)
{
  return rig_write (self, text, strlen (text));
}

void
rig_append_frame (GByteArray *output, guint8 first_byte, const void *data, gsize length)
{
  guint8 header[10] = {first_byte, length};
  gsize extra = length < 126 ? 0 : (length <= G_MAXUINT16 ? 2 : 8);

  if (extra > 0)
    header[1] = extra == 2 ? 126 : 127;
  for (gsize i = 0; i < extra; i++)
    header[1 + extra - i] = (guint64) length >> (8 * i);
  g_byte_array_append (output, header, 2 + extra);
  g_byte_array_append (output, data, length);
}

gboolean
rig_write_frame (Rig *self, guint8 first_byte, const void *data, gsize length)
{
  g_autoptr (GByteArray) frame = g_byte_array_new ();

  rig_append_frame (frame, first_byte, data, length);
  return rig_write (self, frame->data, frame->len);
}

guint8
rig_read_frame (Rig *self, GByteArray *payload)
{
  guint8 header[10] = {0};
  guint8 mask[4] = {0};

  g_assert_true (try_read (self, header, 2));
  g_assert_true (header[1] & 0x80);
  gsize length = header[1] & 0x7F;
  if (length >= 126) {
    gsize extra = length == 126 ? 2 : 8;

    g_assert_true (try_read (self, header + 2, extra));
    length = 0;
    for (gsize i = 0; i < extra; i++)
      length = length << 8 | header[2 + i];
  }
  g_assert_true (try_read (self, mask, 4));

  g_autofree guint8 *data = g_malloc0 (length + 1);
  g_assert_true (try_read (self, data, length));
  for (gsize i = 0; i < length; i++)
    data[i] ^= mask[i % 4];
  g_byte_array_append (payload, data, length);
  return header[0];
}

void
rig_hang_up (Rig *self)
{
  if (self->accepted)
    g_socket_close (g_socket_connection_get_socket (self->accepted), NULL);
  g_clear_object (&self->peer);
  g_clear_object (&self->accepted);
}

void
rig_assert_end_of_stream (Rig *self)
{
  guint8 byte = 0;

  g_assert_false (try_read (self, &byte, 1));
}

gboolean
rig_write_payload (Rig *self, const void *data, gsize length)
{
  return rig_is_websocket (self) ? rig_write_frame (self, FRAME_BINARY, data, length)
                                 : rig_write (self, data, length);
}

void
rig_assert_payload (Rig *self, const void *data, gsize length)
{
  g_autoptr (GByteArray) payload = g_byte_array_new ();

  if (!rig_is_websocket (self))
    g_assert_true (try_read (self, g_byte_array_set_size (payload, length)->data, length));
  while (payload->len < length)
    g_assert_cmphex (rig_read_frame (self, payload), ==, FRAME_BINARY);
  g_assert_cmpmem (payload->data, payload->len, data, length);
}

guint8 *
rig_make_pattern (gsize length)
{
  guint8 *data = g_malloc (length);

  for (gsize i = 0; i < length; i++)
    data[i] = i % 251 + i / 65521;
  return data;
}
