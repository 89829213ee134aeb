/* Downloads an image, following redirects by hand so that each one is checked. */
#include "notifications/images/download.h"

#define MAX_REDIRECTS 5
#define URI_FLAGS (G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD)

struct RelayDownload {
  RelayConnector *connector;
  GUri *uri;      /* (owned) (nullable): NULL if it cannot be parsed */
  GUri *endpoint; /* (owned) (nullable) */
  gboolean allow_http;
  guint redirects;
  RelayHttpCall *call; /* (nullable) */
  RelayDownloadFunc done;
  gpointer user_data;
};

static gboolean
is_http_or_https (GUri *uri)
{
  const char *scheme = g_uri_get_scheme (uri);
  const char *host = g_uri_get_host (uri);

  return host != NULL && *host != '\0' &&
         (g_str_equal (scheme, "https") || g_str_equal (scheme, "http"));
}

static gboolean
is_on_api_host (const RelayDownload *self)
{
  return self->endpoint != NULL && self->uri != NULL && is_http_or_https (self->uri) &&
         g_ascii_strcasecmp (g_uri_get_host (self->uri), g_uri_get_host (self->endpoint)) == 0;
}

/* A self-hosted Appwrite writes http:// and no port into the URLs of its files, however it is
 * reached. */
static void
move_to_endpoint (RelayDownload *self)
{
  g_autoptr (GUri) given = self->uri;

  self->uri = g_uri_build (URI_FLAGS, g_uri_get_scheme (self->endpoint), NULL,
                           g_uri_get_host (given), g_uri_get_port (self->endpoint),
                           g_uri_get_path (given), g_uri_get_query (given), NULL);
}

static gboolean
is_allowed (const RelayDownload *self)
{
  if (self->uri == NULL || !is_http_or_https (self->uri))
    return FALSE;
  return self->allow_http || g_str_equal (g_uri_get_scheme (self->uri), "https") ||
         (is_on_api_host (self) && g_str_equal (g_uri_get_scheme (self->endpoint), "http"));
}

/* Object stores often do not know what they hold; a captive portal says that it sent a page. */
static gboolean
may_be_image (const char *content_type)
{
  g_autofree char *type = NULL;

  if (content_type == NULL)
    return TRUE;
  type = g_strstrip (g_ascii_strdown (content_type, (gssize) strcspn (content_type, ";")));
  return g_str_has_prefix (type, "image/") || g_str_has_suffix (type, "/octet-stream");
}

static const char *
follow_redirect (RelayDownload *self, const char *location)
{
  g_autoptr (GUri) base = self->uri;

  self->uri = g_uri_parse_relative (base, location, URI_FLAGS, NULL);
  if (++self->redirects > MAX_REDIRECTS)
    return "it is redirected too often";
  return relay_download_start (self);
}

static void
on_reply (const RelayHttpReply *reply, gpointer user_data)
{
  RelayDownload *self = user_data;
  const char *location = relay_http_reply_get_header (reply, "Location");
  g_autofree char *status = g_strdup_printf ("HTTP status %u", reply->status);
  g_autoptr (GBytes) image = NULL;
  const char *failure = NULL;

  self->call = NULL;
  if (reply->status == 0)
    failure = reply->failure;
  else if (reply->status / 100 == 3 && location != NULL)
    failure = follow_redirect (self, location);
  else if (reply->status != 200)
    failure = status;
  else if (!may_be_image (relay_http_reply_get_header (reply, "Content-Type")))
    failure = "its Content-Type is not that of an image";
  else if (reply->body_length == 0)
    failure = "it is empty";
  else
    image = g_bytes_new_static (reply->body, reply->body_length);

  if (self->call == NULL)
    self->done (image, failure, self->user_data);
}

const char *
relay_download_start (RelayDownload *self)
{
  g_autofree char *url = NULL;

  if (!is_allowed (self))
    return self->allow_http ? "it is not at an http or https URL" : "it is not at an https URL";

  url = g_uri_to_string_partial (self->uri, G_URI_HIDE_USERINFO | G_URI_HIDE_FRAGMENT);
  self->call = self->connector->request (
      self->connector,
      &(RelayHttpRequest){.method = "GET", .url = url, .max_body_size = RELAY_MAX_IMAGE_SIZE},
      on_reply, self);
  return NULL;
}

RelayDownload *
relay_download_new (RelayConnector *connector, const RelayImageSource *source,
                    RelayDownloadFunc done, gpointer user_data)
{
  RelayDownload *self = g_new (RelayDownload, 1);
  g_autofree char *url = g_strstrip (g_strdup (source->url));

  *self = (RelayDownload){
      .connector = connector,
      .uri = g_uri_parse (url, URI_FLAGS, NULL),
      .endpoint = g_uri_parse (source->endpoint, URI_FLAGS, NULL),
      .allow_http = source->allow_http,
      .done = done,
      .user_data = user_data,
  };
  if (self->endpoint != NULL && !is_http_or_https (self->endpoint))
    g_clear_pointer (&self->endpoint, g_uri_unref);
  if (is_on_api_host (self))
    move_to_endpoint (self);
  return self;
}

void
relay_download_free (RelayDownload *self)
{
  g_clear_pointer (&self->call, relay_http_call_cancel);
  g_clear_pointer (&self->uri, g_uri_unref);
  g_clear_pointer (&self->endpoint, g_uri_unref);
  g_free (self);
}
