/* A SoupSession would do this exchange, but it gives no way to get between the WebSocket and its
 * socket afterwards. Anything but 101 is a failure here, so no redirect is ever followed. */
#include "config.h"

#include "net/handshake.h"

#include "net/failure.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>
#include <string.h>

#define MAX_HEADERS_LENGTH ((gsize) 32 * 1024)
#define ACCEPT_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

struct RelayHandshake {
  GUri *uri;            /* (owned) */
  SoupMessage *message; /* (owned) */
  GString *answer;      /* (owned) */
  guint status;
};

RelayHandshake *
relay_handshake_new (GUri *uri)
{
  RelayHandshake *self = g_new0 (RelayHandshake, 1);
  g_auto (GStrv) protocols = g_strsplit (RELAY_SUBPROTOCOL, ",", -1);

  self->uri = g_uri_ref (uri);
  /* Only its headers are used. For some real URLs, newer releases of libsoup would give NULL. */
  self->message = soup_message_new (SOUP_METHOD_GET, "http://localhost/");
  self->answer = g_string_new (NULL);
  soup_websocket_client_prepare_handshake (self->message, NULL, protocols, NULL);
  return self;
}

void
relay_handshake_free (RelayHandshake *self)
{
  g_uri_unref (self->uri);
  g_object_unref (self->message);
  g_string_free (self->answer, TRUE);
  g_free (self);
}

guint
relay_handshake_get_status (RelayHandshake *self)
{
  return self->status;
}

static void
append_header (const char *name, const char *value, gpointer request)
{
  g_string_append_printf (request, "%s: %s\r\n", name, value);
}

GBytes *
relay_handshake_build_request (RelayHandshake *self)
{
  const char *path = g_uri_get_path (self->uri);
  const char *query = g_uri_get_query (self->uri);
  g_autofree char *authority =
      g_uri_join (G_URI_FLAGS_ENCODED, "ws", NULL, g_uri_get_host (self->uri),
                  g_uri_get_port (self->uri), "", NULL, NULL);
  GString *request = g_string_new (NULL);

  g_string_printf (request, "GET %s%s%s HTTP/1.1\r\n", *path ? path : "/", query ? "?" : "",
                   query ? query : "");
  append_header ("Host", authority + strlen ("ws://"), request);
  append_header ("User-Agent", "push-relay/" PACKAGE_VERSION, request);
  soup_message_headers_foreach (soup_message_get_request_headers (self->message), append_header,
                                request);
  g_string_append (request, "\r\n");
  return g_string_free_to_bytes (request);
}

static char *
compute_accept (RelayHandshake *self)
{
  SoupMessageHeaders *request = soup_message_get_request_headers (self->message);
  g_autofree char *text = g_strconcat (soup_message_headers_get_one (request, "Sec-WebSocket-Key"),
                                       ACCEPT_SUFFIX, NULL);
  g_autoptr (GChecksum) sha1 = g_checksum_new (G_CHECKSUM_SHA1);
  guint8 digest[20];
  gsize length = sizeof digest;

  g_checksum_update (sha1, (const guchar *) text, -1);
  g_checksum_get_digest (sha1, digest, &length);
  return g_base64_encode (digest, length);
}

static char *
describe_wrong_protocol (void)
{
  return g_strdup (
      _ ("The server does not speak WebSocket. Check the push endpoint's scheme and port."));
}

/* Returns NULL if the server has agreed. */
static char *
find_fault (RelayHandshake *self, gsize length)
{
  g_autoptr (SoupMessageHeaders) headers = soup_message_headers_new (SOUP_MESSAGE_HEADERS_RESPONSE);
  g_autofree char *accept = compute_accept (self);

  if (!soup_headers_parse_response (self->answer->str, (int) length, headers, NULL, &self->status,
                                    NULL))
    return describe_wrong_protocol ();
  if (self->status != SOUP_STATUS_SWITCHING_PROTOCOLS)
    return relay_reason_for_http_status (self->status);
  if (!soup_message_headers_header_equals (headers, "Upgrade", "websocket") ||
      !soup_message_headers_header_contains (headers, "Connection", "upgrade") ||
      g_strcmp0 (soup_message_headers_get_one (headers, "Sec-WebSocket-Accept"), accept) != 0)
    return describe_wrong_protocol ();

  const char *extensions = soup_message_headers_get_list (headers, "Sec-WebSocket-Extensions");
  if (extensions && *extensions)
    return describe_wrong_protocol ();
  if (!soup_message_headers_header_equals (headers, "Sec-WebSocket-Protocol", RELAY_SUBPROTOCOL))
    return g_strdup (
        _ ("The server's WebSocket does not offer the subprotocol mqtt. Check the push endpoint."));
  return NULL;
}

GBytes *
relay_handshake_feed (RelayHandshake *self, const guint8 *data, gsize length, char **reason)
{
  GString *answer = g_string_append_len (self->answer, (const char *) data, (gssize) length);
  const char *end = memmem (answer->str, answer->len, "\r\n\r\n", 4);

  if (!end) {
    if (answer->len > MAX_HEADERS_LENGTH ||
        memcmp (answer->str, "HTTP/", MIN (answer->len, 5)) != 0)
      *reason = describe_wrong_protocol ();
    return NULL;
  }

  gsize headers_length = (gsize) (end - answer->str) + 4;
  *reason = find_fault (self, headers_length);
  return *reason ? NULL : g_bytes_new (answer->str + headers_length, answer->len - headers_length);
}
