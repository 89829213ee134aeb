/* Gives downloads their turn and their deadline. */
#include "notifications/images/images.h"

#include "notifications/images/cache.h"
#include "notifications/images/download.h"

struct RelayImages {
  RelayClock *clock;
  char *ca_file;
  RelayTrust *trust; /* (owned) (nullable) */
  GQueue fetches;    /* the unfinished ones, of which the first few are downloading */
};

struct RelayFetch {
  RelayImages *images;
  char *app;
  char *url;
  gboolean allow_http;
  RelayFetchFunc done;
  gpointer user_data;
  RelayTimer *deadline;      /* (owned) */
  GCancellable *cancellable; /* (owned) (nullable): from the start of the download */
};

static void start_downloads (RelayImages *self);

static void
stop (RelayFetch *fetch)
{
  fetch->images->clock->set_timer (fetch->deadline, RELAY_NEVER);
  g_cancellable_cancel (fetch->cancellable);
  g_queue_remove (&fetch->images->fetches, fetch);
  start_downloads (fetch->images);
}

static void
finish (RelayFetch *fetch, const char *path, const char *failure)
{
  if (failure != NULL)
    g_message ("A notification of %s goes without its image: %s", fetch->app, failure);
  stop (fetch);
  fetch->done (path, fetch->user_data);
}

static void
on_downloaded (GObject *source, GAsyncResult *result, gpointer user_data)
{
  RelayFetch *fetch = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) image = relay_download_finish (result, &error);
  g_autofree char *path = NULL;

  /* The fetch may be gone. */
  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result))))
    return;
  if (image != NULL)
    path = relay_image_cache_save (fetch->app, image, &error);
  finish (fetch, path, error != NULL ? error->message : NULL);
}

static void
on_deadline (gpointer fetch)
{
  finish (fetch, NULL, "it took too long");
}

static RelayTrust *
get_trust (RelayImages *self)
{
  g_autoptr (GError) error = NULL;

  if (self->trust == NULL)
    self->trust = relay_trust_new (self->ca_file, &error);
  if (error != NULL) {
    g_message ("Images are checked against the system's certificates alone: %s", error->message);
    self->trust = relay_trust_new (NULL, NULL);
  }
  return self->trust;
}

static void
start_downloads (RelayImages *self)
{
  for (guint i = 0; i < MIN (self->fetches.length, RELAY_MAX_DOWNLOADS); i++) {
    RelayFetch *fetch = g_queue_peek_nth (&self->fetches, i);

    if (fetch->cancellable == NULL) {
      fetch->cancellable = g_cancellable_new ();
      relay_download_async (fetch->url, fetch->allow_http, get_trust (self), fetch->cancellable,
                            on_downloaded, fetch);
    }
  }
}

RelayFetch *
relay_images_fetch (RelayImages *self, const char *app, const char *url, gboolean allow_http,
                    RelayFetchFunc done, gpointer user_data)
{
  RelayFetch *fetch = g_new (RelayFetch, 1);

  *fetch = (RelayFetch){
      .images = self,
      .app = g_strdup (app),
      .url = g_strstrip (g_strdup (url)),
      .allow_http = allow_http,
      .done = done,
      .user_data = user_data,
      .deadline = self->clock->new_timer (self->clock, on_deadline, fetch),
  };
  self->clock->set_timer (fetch->deadline, self->clock->monotonic (self->clock) + RELAY_IMAGE_TIME);
  g_queue_push_tail (&self->fetches, fetch);
  start_downloads (self);
  return fetch;
}

void
relay_fetch_free (RelayFetch *fetch)
{
  stop (fetch);
  fetch->images->clock->free_timer (fetch->deadline);
  g_clear_object (&fetch->cancellable);
  g_free (fetch->app);
  g_free (fetch->url);
  g_free (fetch);
}

RelayImages *
relay_images_new (RelayClock *clock, const char *ca_file)
{
  RelayImages *self = g_new0 (RelayImages, 1);

  self->clock = clock;
  self->ca_file = g_strdup (ca_file);
  return self;
}

void
relay_images_free (RelayImages *self)
{
  g_assert (g_queue_is_empty (&self->fetches));
  g_clear_pointer (&self->trust, relay_trust_unref);
  g_free (self->ca_file);
  g_free (self);
}
