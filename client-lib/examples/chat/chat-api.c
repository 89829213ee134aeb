/* Calls to the chat's own server, which server.py stands in for. */
#include "chat-api.h"

#include <gio/gunixsocketaddress.h>
#include <libsoup/soup.h>

#define SERVER "http://chat"

typedef struct {
  ChatApiFunc done;
  gpointer user_data;
} Request;

static SoupSession *session;

gboolean
chat_api_init (GError **error)
{
  const char *path = g_getenv ("CHAT_SOCKET");

  if (!path) {
    g_set_error_literal (
        error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        "CHAT_SOCKET is not set. Start the chat with client-lib/examples/chat/run.");
    return FALSE;
  }

  g_autoptr (GSocketAddress) address = g_unix_socket_address_new (path);
  session =
      soup_session_new_with_options ("remote-connectable", address, "proxy-resolver", NULL, NULL);
  return TRUE;
}

static JsonNode *
read_answer (GAsyncResult *result, GError **error)
{
  SoupMessage *message = soup_session_get_async_result_message (session, result);
  g_autoptr (GBytes) body = soup_session_send_and_read_finish (session, result, error);

  if (!body)
    return NULL;
  if (soup_message_get_status (message) != SOUP_STATUS_OK) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "The chat server says: %s",
                 soup_message_get_reason_phrase (message));
    return NULL;
  }

  g_autofree char *text = g_strndup (g_bytes_get_data (body, NULL), g_bytes_get_size (body));
  return json_from_string (text, error);
}

static void
on_answer (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree Request *request = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) answer = read_answer (result, &error);

  if (request->done)
    request->done (answer ? json_node_get_object (answer) : NULL, error, request->user_data);
  g_application_release (g_application_get_default ());
}

static void
send_request (SoupMessage *message, ChatApiFunc done, gpointer user_data)
{
  Request *request = g_new (Request, 1);

  *request = (Request){done, user_data};
  g_application_hold (g_application_get_default ());
  soup_session_send_and_read_async (session, message, G_PRIORITY_DEFAULT, NULL, on_answer, request);
  g_object_unref (message);
}

void
chat_api_get_state (ChatApiFunc done, gpointer user_data)
{
  send_request (soup_message_new ("GET", SERVER "/state"), done, user_data);
}

void
chat_api_mark_read (const char *room, ChatApiFunc done, gpointer user_data)
{
  char *form = soup_form_encode ("room", room, NULL);

  send_request (soup_message_new_from_encoded_form ("POST", SERVER "/read", form), done, user_data);
}

void
chat_api_post (const char *room, const char *key, const char *text, ChatApiFunc done,
               gpointer user_data)
{
  char *form = soup_form_encode ("room", room, "key", key, "text", text, NULL);

  send_request (soup_message_new_from_encoded_form ("POST", SERVER "/post", form), done, user_data);
}
