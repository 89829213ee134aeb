/* The images of pushes: "BUCKET:FILE" is the file storage/BUCKET/FILE in the state folder. */
#include "rest-images.h"

#include <string.h>

#define IMAGE_PATH_PREFIX "/v1/storage/buckets/"

static char *
sign_image_path (const Broker *broker, const char *path)
{
  const char *key = broker->folder->jwt_key;

  return g_compute_hmac_for_string (G_CHECKSUM_SHA256, (const guchar *) key, strlen (key), path,
                                    -1);
}

char *
broker_build_image_url (const BrokerCall *call, const char *image)
{
  g_auto (GStrv) ids = g_strsplit (image, ":", 2);
  GUri *request = soup_server_message_get_uri (call->message);

  if (g_strv_length (ids) != 2 || !broker_id_is_valid (ids[0]) || !broker_id_is_valid (ids[1]))
    return NULL;

  g_autofree char *path = g_strdup_printf (IMAGE_PATH_PREFIX "%s/files/%s/push", ids[0], ids[1]);
  g_autofree char *token = sign_image_path (call->broker, path);
  g_autofree char *query = g_strconcat ("token=", token, NULL);
  return g_uri_join (G_URI_FLAGS_NONE, call->broker->tls ? "https" : "http", NULL,
                     g_uri_get_host (request), g_uri_get_port (request), path, query, NULL);
}

gboolean
broker_rest_serve_image (Broker *broker, SoupServerMessage *message)
{
  GUri *uri = soup_server_message_get_uri (message);
  const char *path = g_uri_get_path (uri);

  if (!g_str_has_prefix (path, IMAGE_PATH_PREFIX))
    return FALSE;

  g_autofree char *token = sign_image_path (broker, path);
  g_autofree char *query = g_strconcat ("token=", token, NULL);
  if (!broker_secrets_equal (g_uri_get_query (uri), query)) {
    soup_server_message_set_status (message, SOUP_STATUS_UNAUTHORIZED, NULL);
    return TRUE;
  }

  /* The signature shows that broker_build_image_url() made this path, from two valid ids. */
  g_auto (GStrv) parts = g_strsplit (path + strlen (IMAGE_PATH_PREFIX), "/", -1);
  g_autofree char *file =
      g_build_filename (broker->folder->path, "storage", parts[0], parts[2], NULL);
  char *data = NULL;
  gsize length = 0;
  if (!g_file_get_contents (file, &data, &length, NULL)) {
    g_message ("A client asked for an image, but there is no file %s", file);
    soup_server_message_set_status (message, SOUP_STATUS_NOT_FOUND, NULL);
    return TRUE;
  }

  g_autofree char *type = g_content_type_guess (file, (const guchar *) data, length, NULL);
  soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
  soup_server_message_set_response (message, type, SOUP_MEMORY_TAKE, data, length);
  return TRUE;
}
