/* A fetch waits for one of a few slots, downloads its image, and puts it in the cache. Redirects
 * are followed by hand, so that each one is checked. Failures never repeat the URL, which has a
 * token. */
#include "notifications/images.h"

#include "appwrite/endpoint.h"
#include "util/log.h"

#include <errno.h>
#include <glib/gstdio.h>

/* Its path is $XDG_CACHE_HOME/push-relay/images/<hash of the app>-<hash of the bytes>. Servers
 * remember what they read from a path, so other bytes must have another name. */
typedef struct {
  char *path;
  goffset size;
  gint64 written; /* ns since 1970 */
} CachedFile;

static char *
get_folder (void)
{
  return g_build_filename (g_get_user_cache_dir (), "push-relay", "images", NULL);
}

static char *
get_prefix (const char *app)
{
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, app, -1);

  return g_strdup_printf ("%.32s-", hash);
}

static void
clear_file (gpointer file)
{
  g_free (((CachedFile *) file)->path);
}

static GArray *
list_files (const char *prefix)
{
  g_autofree char *folder = get_folder ();
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GArray *files = g_array_new (FALSE, FALSE, sizeof (CachedFile));
  const char *name;

  g_array_set_clear_func (files, clear_file);
  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    GStatBuf status;

    if (g_str_has_prefix (name, prefix) && g_lstat (path, &status) == 0) {
      CachedFile file = {g_steal_pointer (&path), status.st_size,
                         status.st_mtim.tv_sec * G_GINT64_CONSTANT (1000000000) +
                             status.st_mtim.tv_nsec};

      g_array_append_val (files, file);
    }
  }
  return files;
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  const CachedFile *first = a;
  const CachedFile *second = b;

  return (first->written < second->written) - (first->written > second->written);
}

static void
make_room (goffset bytes)
{
  g_autoptr (GArray) files = list_files ("");

  g_array_sort (files, newest_first);
  for (guint i = 0; i < files->len; i++) {
    const CachedFile *file = &g_array_index (files, CachedFile, i);

    bytes += file->size;
    if (i + 1 >= RELAY_CACHE_FILES || bytes > RELAY_CACHE_BYTES)
      g_unlink (file->path);
  }
}

char *
relay_image_cache_save (const char *app, GBytes *image, GError **error)
{
  g_autofree char *folder = get_folder ();
  g_autofree char *prefix = get_prefix (app);
  g_autofree char *hash = g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, image);
  g_autofree char *path = g_strdup_printf ("%s/%s%.32s", folder, prefix, hash);
  gsize size;
  const char *data = g_bytes_get_data (image, &size);

  if (g_mkdir_with_parents (folder, 0700) != 0) {
    int cause = errno;

    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (cause), "cannot create %s: %s",
                 folder, g_strerror (cause));
    return NULL;
  }

  make_room ((goffset) size);
  if (!g_file_set_contents_full (path, data, (gssize) size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, error))
    return NULL;
  return g_steal_pointer (&path);
}

void
relay_image_cache_erase (const char *app)
{
  g_autofree char *prefix = get_prefix (app);
  g_autoptr (GArray) files = list_files (prefix);

  for (guint i = 0; i < files->len; i++)
    g_unlink (g_array_index (files, CachedFile, i).path);
}

#define MAX_REDIRECTS 5
#define URI_FLAGS (G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD)

struct RelayImages {
  RelayClock *clock;
  RelayConnector *connector;
  GQueue fetches; /* the unfinished ones, of which the first few have started */
};

struct RelayFetch {
  RelayImages *images;
  char *app;
  RelayFetchFunc done;
  gpointer user_data;
  RelayTimer *deadline; /* (owned) */
  const char *failure;  /* what to say at the deadline */
  gboolean started;

  GUri *uri;      /* (owned) (nullable): NULL if it cannot be parsed */
  GUri *endpoint; /* (owned) (nullable) */
  char *push_url;
  guint redirects;
  RelayHttpCall *call; /* (nullable) */
};

static const char *request (RelayFetch *self);
static void finish (RelayFetch *fetch, GBytes *image, const char *failure);

static gboolean
is_http_or_https (GUri *uri)
{
  const char *scheme = g_uri_get_scheme (uri);
  const char *host = g_uri_get_host (uri);

  return host != NULL && *host != '\0' &&
         (g_str_equal (scheme, "https") || g_str_equal (scheme, "http"));
}

static gboolean
is_on_api_host (const RelayFetch *self)
{
  return self->endpoint != NULL && self->uri != NULL && is_http_or_https (self->uri) &&
         g_ascii_strcasecmp (g_uri_get_host (self->uri), g_uri_get_host (self->endpoint)) == 0;
}

/* A self-hosted Appwrite writes http:// and no port into the URLs of its files, however it is
 * reached. */
static void
move_to_endpoint (RelayFetch *self)
{
  g_autoptr (GUri) given = self->uri;

  self->uri = g_uri_build (URI_FLAGS, g_uri_get_scheme (self->endpoint), NULL,
                           g_uri_get_host (given), g_uri_get_port (self->endpoint),
                           g_uri_get_path (given), g_uri_get_query (given), NULL);
}

static gboolean
is_allowed (const RelayFetch *self)
{
  if (self->uri == NULL || !is_http_or_https (self->uri))
    return FALSE;
  return !appwrite_push_url_is_secure (self->push_url) ||
         g_str_equal (g_uri_get_scheme (self->uri), "https") ||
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
follow_redirect (RelayFetch *self, const char *location)
{
  g_autoptr (GUri) base = self->uri;

  self->uri = g_uri_parse_relative (base, location, URI_FLAGS, NULL);
  if (++self->redirects > MAX_REDIRECTS)
    return "it is redirected too often";
  return request (self);
}

static void
on_reply (const RelayHttpReply *reply, gpointer user_data)
{
  RelayFetch *self = user_data;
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
    finish (self, image, failure);
}

/* Returns NULL, or else why the URL is refused. */
static const char *
request (RelayFetch *self)
{
  g_autofree char *url = NULL;

  if (!is_allowed (self))
    return appwrite_push_url_is_secure (self->push_url) ? "it is not at an https URL"
                                                        : "it is not at an http or https URL";

  url = g_uri_to_string_partial (self->uri, G_URI_HIDE_USERINFO | G_URI_HIDE_FRAGMENT);
  self->call = self->images->connector->request (
      self->images->connector,
      &(RelayHttpRequest){.method = "GET",
                          .url = url,
                          .max_body_size = RELAY_MAX_IMAGE_SIZE,
                          .broker_url = is_on_api_host (self) ? NULL : self->push_url},
      on_reply, self);
  return NULL;
}

static void
start_downloads (RelayImages *self)
{
  for (guint i = 0; i < MIN (self->fetches.length, RELAY_MAX_DOWNLOADS); i++) {
    RelayFetch *fetch = g_queue_peek_nth (&self->fetches, i);
    const char *refusal = fetch->started ? NULL : request (fetch);

    fetch->started = TRUE;
    if (refusal != NULL) {
      fetch->failure = refusal;
      self->clock->set_timer (fetch->deadline, 0);
    }
  }
}

static void
stop (RelayFetch *fetch)
{
  fetch->images->clock->set_timer (fetch->deadline, RELAY_NEVER);
  g_clear_pointer (&fetch->call, relay_http_call_cancel);
  g_queue_remove (&fetch->images->fetches, fetch);
  start_downloads (fetch->images);
}

static void
finish (RelayFetch *fetch, GBytes *image, const char *failure)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = image != NULL ? relay_image_cache_save (fetch->app, image, &error) : NULL;

  if (path == NULL)
    relay_message ("image-failed", fetch->app, "A notification of %s goes without its image: %s",
                   fetch->app, error != NULL ? error->message : failure);
  stop (fetch);
  fetch->done (path, fetch->user_data);
}

static void
on_deadline (gpointer user_data)
{
  RelayFetch *fetch = user_data;

  finish (fetch, NULL, fetch->failure);
}

RelayFetch *
relay_images_fetch (RelayImages *self, const char *app, const RelayImageSource *source,
                    RelayFetchFunc done, gpointer user_data)
{
  RelayFetch *fetch = g_new (RelayFetch, 1);
  g_autofree char *url = g_strstrip (g_strdup (source->url));

  *fetch = (RelayFetch){
      .images = self,
      .app = g_strdup (app),
      .done = done,
      .user_data = user_data,
      .uri = g_uri_parse (url, URI_FLAGS, NULL),
      .endpoint = g_uri_parse (source->endpoint, URI_FLAGS, NULL),
      .push_url = g_strdup (source->push_url),
      .deadline = self->clock->new_timer (self->clock, on_deadline, fetch),
      .failure = "it took too long",
  };
  if (fetch->endpoint != NULL && !is_http_or_https (fetch->endpoint))
    g_clear_pointer (&fetch->endpoint, g_uri_unref);
  if (is_on_api_host (fetch))
    move_to_endpoint (fetch);

  self->clock->set_timer (fetch->deadline,
                          self->clock->monotonic (self->clock) + RELAY_IMAGE_TIMEOUT);
  g_queue_push_tail (&self->fetches, fetch);
  start_downloads (self);
  return fetch;
}

void
relay_fetch_free (RelayFetch *fetch)
{
  stop (fetch);
  fetch->images->clock->free_timer (fetch->deadline);
  g_clear_pointer (&fetch->uri, g_uri_unref);
  g_clear_pointer (&fetch->endpoint, g_uri_unref);
  g_free (fetch->push_url);
  g_free (fetch->app);
  g_free (fetch);
}

RelayImages *
relay_images_new (RelayClock *clock, RelayConnector *connector)
{
  RelayImages *self = g_new0 (RelayImages, 1);

  self->clock = clock;
  self->connector = connector;
  return self;
}

void
relay_images_free (RelayImages *self)
{
  g_assert (g_queue_is_empty (&self->fetches));
  g_free (self);
}
