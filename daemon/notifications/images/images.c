/* Gives downloads their slot and their deadline. */
#include "notifications/images/images.h"

#include "notifications/images/cache.h"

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
  RelayDownload *download; /* (owned) (nullable): until it has finished */
  gboolean started;
  RelayTimer *deadline; /* (owned) */
  const char *failure;  /* what to say at the deadline */
};

static void
start_downloads (RelayImages *self)
{
  for (guint i = 0; i < MIN (self->fetches.length, RELAY_MAX_DOWNLOADS); i++) {
    RelayFetch *fetch = g_queue_peek_nth (&self->fetches, i);
    const char *refusal = fetch->started ? NULL : relay_download_start (fetch->download);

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
  g_clear_pointer (&fetch->download, relay_download_free);
  g_queue_remove (&fetch->images->fetches, fetch);
  start_downloads (fetch->images);
}

static void
on_downloaded (GBytes *image, const char *failure, gpointer user_data)
{
  RelayFetch *fetch = user_data;
  g_autoptr (GError) error = NULL;
  g_autofree char *path = image != NULL ? relay_image_cache_save (fetch->app, image, &error) : NULL;

  if (path == NULL)
    g_message ("A notification of %s goes without its image: %s", fetch->app,
               error != NULL ? error->message : failure);
  stop (fetch);
  fetch->done (path, fetch->user_data);
}

static void
on_deadline (gpointer user_data)
{
  RelayFetch *fetch = user_data;

  on_downloaded (NULL, fetch->failure, fetch);
}

RelayFetch *
relay_images_fetch (RelayImages *self, const char *app, const RelayImageSource *source,
                    RelayFetchFunc done, gpointer user_data)
{
  RelayFetch *fetch = g_new (RelayFetch, 1);

  *fetch = (RelayFetch){
      .images = self,
      .app = g_strdup (app),
      .done = done,
      .user_data = user_data,
      .download = relay_download_new (self->connector, source, on_downloaded, fetch),
      .deadline = self->clock->new_timer (self->clock, on_deadline, fetch),
      .failure = "it took too long",
  };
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
