/* Downloads an image with libsoup, following redirects by hand so that each one is checked. */
#include "config.h"

#include "notifications/images/download.h"

#define MAX_REDIRECTS 5
#define READ_SIZE ((gsize) 64 * 1024)

typedef struct {
  SoupSession *session; /* (owned): its own, so that no connection outlives the download */
  RelayTrust *trust;    /* (owned) */
  gboolean allow_http;
  guint redirects;
  SoupMessage *message; /* (owned) (nullable) */
  GInputStream *stream; /* (owned) (nullable) */
  GByteArray *image;    /* (owned) (nullable) */
} Download;

static void request (GTask *task, GUri *base, const char *url);
static void read_more (GTask *task);

static void
download_free (gpointer data)
{
  Download *self = data;

  g_clear_object (&self->stream);
  g_clear_object (&self->message);
  soup_session_abort (self->session);
  g_object_unref (self->session);
  relay_trust_unref (self->trust);
  g_clear_pointer (&self->image, g_byte_array_unref);
  g_free (self);
}

static void
refuse (GTask *task, const char *cause)
{
  g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "%s", cause);
}

static goffset
get_announced_size (Download *self)
{
  return soup_message_headers_get_content_length (
      soup_message_get_response_headers (self->message));
}

static void
on_read (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Download *self = g_task_get_task_data (task);
  GError *error = NULL;
  g_autoptr (GBytes) part = g_input_stream_read_bytes_finish (self->stream, result, &error);
  gsize size = part != NULL ? g_bytes_get_size (part) : 0;

  if (part == NULL) {
    g_task_return_error (task, error);
  } else if (self->image->len + size > RELAY_MAX_IMAGE_SIZE) {
    refuse (task, "it is larger than 5 MiB");
  } else if (size > 0) {
    g_byte_array_append (self->image, g_bytes_get_data (part, NULL), (guint) size);
    read_more (task);
  } else if (self->image->len < MAX (get_announced_size (self), 1)) {
    /* libsoup takes a connection that closes early for the end of the body. */
    refuse (task, "it is incomplete");
  } else {
    g_task_return_pointer (task, g_byte_array_free_to_bytes (g_steal_pointer (&self->image)),
                           (GDestroyNotify) g_bytes_unref);
  }
}

static void
read_more (GTask *task)
{
  Download *self = g_task_get_task_data (task);

  g_input_stream_read_bytes_async (self->stream, READ_SIZE, G_PRIORITY_DEFAULT,
                                   g_task_get_cancellable (task), on_read, g_object_ref (task));
}

/* Object stores often do not know what they hold; a captive portal says that it sent a page. */
static gboolean
may_be_image (SoupMessageHeaders *headers)
{
  const char *given = soup_message_headers_get_content_type (headers, NULL);
  g_autofree char *type = given != NULL ? g_ascii_strdown (given, -1) : NULL;

  return type == NULL || g_str_has_prefix (type, "image/") ||
         g_str_has_suffix (type, "/octet-stream");
}

static void
take_response (GTask *task)
{
  Download *self = g_task_get_task_data (task);
  SoupStatus status = soup_message_get_status (self->message);
  SoupMessageHeaders *headers = soup_message_get_response_headers (self->message);
  const char *location = soup_message_headers_get_one (headers, "Location");

  if (SOUP_STATUS_IS_REDIRECTION (status) && location != NULL) {
    if (++self->redirects > MAX_REDIRECTS)
      refuse (task, "it is redirected too often");
    else
      request (task, soup_message_get_uri (self->message), location);
  } else if (status != SOUP_STATUS_OK) {
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_FAILED, "HTTP status %u", status);
  } else if (!may_be_image (headers)) {
    refuse (task, "its Content-Type is not that of an image");
  } else if (get_announced_size (self) > (goffset) RELAY_MAX_IMAGE_SIZE) {
    refuse (task, "it is larger than 5 MiB");
  } else {
    read_more (task);
  }
}

static void
on_response (GObject *session, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Download *self = g_task_get_task_data (task);
  GError *error = NULL;

  self->stream = soup_session_send_finish (self->session, result, &error);
  if (self->stream == NULL)
    g_task_return_error (task, error);
  else
    take_response (task);
}

static gboolean
is_allowed (Download *self, GUri *uri)
{
  const char *scheme = g_uri_get_scheme (uri);
  const char *host = g_uri_get_host (uri);

  return host != NULL && *host != '\0' &&
         (g_str_equal (scheme, "https") || (self->allow_http && g_str_equal (scheme, "http")));
}

static void
request (GTask *task, GUri *base, const char *url)
{
  Download *self = g_task_get_task_data (task);
  g_autoptr (GUri) uri =
      g_uri_parse_relative (base, url, SOUP_HTTP_URI_FLAGS | G_URI_FLAGS_PARSE_RELAXED, NULL);

  if (uri == NULL || !is_allowed (self, uri)) {
    refuse (task,
            self->allow_http ? "it is not at an http or https URL" : "it is not at an https URL");
    return;
  }

  g_clear_object (&self->stream);
  g_clear_object (&self->message);
  self->message = soup_message_new_from_uri (SOUP_METHOD_GET, uri);
  soup_message_add_flags (self->message, SOUP_MESSAGE_NO_REDIRECT);
  /* It would answer a challenge with the user and password of the URL. */
  soup_message_disable_feature (self->message, SOUP_TYPE_AUTH_MANAGER);
  /* Images are compressed already, and the size must be the one announced. */
  soup_message_disable_feature (self->message, SOUP_TYPE_CONTENT_DECODER);
  relay_trust_apply_to_message (self->trust, self->message);
  soup_session_send_async (self->session, self->message, G_PRIORITY_DEFAULT,
                           g_task_get_cancellable (task), on_response, g_object_ref (task));
}

void
relay_download_async (const char *url, gboolean allow_http, RelayTrust *trust,
                      GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);
  Download *self = g_new0 (Download, 1);

  self->session = soup_session_new_with_options ("user-agent", "push-relay/" PACKAGE_VERSION, NULL);
  self->trust = relay_trust_ref (trust);
  self->allow_http = allow_http;
  self->image = g_byte_array_new ();
  g_task_set_task_data (task, self, download_free);
  request (task, NULL, url);
}

GBytes *
relay_download_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
