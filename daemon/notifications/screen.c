/* Keeps the list of what is on screen, and the store in step with it. */
#include "notifications/screen.h"

#include "core/ports/store.h"

typedef struct {
  gint64 notice;
  guint64 taken;
} Forgotten;

struct RelayScreen {
  RelayStore *store;
  RelayServer *server;
  GPtrArray *shown;  /* (owned): RelayShown, oldest first */
  GArray *forgotten; /* (owned): Forgotten, and still in the store */
  gboolean changed;
};

static char *
hash_tag (const char *tag)
{
  return tag != NULL ? g_compute_checksum_for_string (G_CHECKSUM_SHA256, tag, -1) : NULL;
}

RelayShown *
relay_shown_new (const char *app, const RelayNotificationHead *head)
{
  RelayShown *shown = g_new (RelayShown, 1);

  *shown = (RelayShown){
      .notice = head->id,
      .app = g_strdup (app),
      .tag_hash = hash_tag (head->tag),
      .place = {g_strdup (head->place.server), head->place.id},
      .count = head->count,
      .taken = head->count,
      .saved = head->place.server != NULL,
  };
  return shown;
}

void
relay_shown_free (RelayShown *shown)
{
  g_free (shown->app);
  g_free (shown->tag_hash);
  g_free (shown->place.server);
  g_free (shown);
}

static gboolean
matches_hash (const RelayShown *shown, const char *app, const char *tag_hash)
{
  return g_str_equal (shown->app, app) &&
         (tag_hash == NULL || g_strcmp0 (shown->tag_hash, tag_hash) == 0);
}

gboolean
relay_shown_matches (const RelayShown *shown, const char *app, const char *tag)
{
  g_autofree char *tag_hash = hash_tag (tag);

  return matches_hash (shown, app, tag_hash);
}

RelayScreen *
relay_screen_new (RelayStore *store, RelayServer *server)
{
  RelayScreen *self = g_new0 (RelayScreen, 1);

  self->store = store;
  self->server = server;
  self->shown = g_ptr_array_new_with_free_func ((GDestroyNotify) relay_shown_free);
  self->forgotten = g_array_new (FALSE, FALSE, sizeof (Forgotten));
  return self;
}

void
relay_screen_free (RelayScreen *self)
{
  g_ptr_array_unref (self->shown);
  g_array_unref (self->forgotten);
  g_free (self);
}

gboolean
relay_screen_is_empty (RelayScreen *self)
{
  return self->shown->len == 0;
}

void
relay_screen_load (RelayScreen *self, const char *app)
{
  g_autoptr (GPtrArray) heads = relay_store_list_shown_notifications (self->store, app);

  for (guint i = 0; i < heads->len; i++)
    g_ptr_array_add (self->shown, relay_shown_new (app, heads->pdata[i]));
}

gboolean
relay_screen_save (RelayScreen *self, GError **error)
{
  if (!self->changed)
    return TRUE;

  relay_store_begin (self->store);
  for (guint i = 0; i < self->shown->len; i++) {
    const RelayShown *shown = self->shown->pdata[i];

    if (!shown->saved)
      relay_store_mark_notification_shown (self->store, shown->notice, &shown->place, shown->count,
                                           shown->taken);
  }
  for (guint i = 0; i < self->forgotten->len; i++) {
    const Forgotten *gone = &g_array_index (self->forgotten, Forgotten, i);

    relay_store_remove_notification (self->store, gone->notice, gone->taken);
  }
  if (!relay_store_commit (self->store, error))
    return FALSE;

  for (guint i = 0; i < self->shown->len; i++)
    ((RelayShown *) self->shown->pdata[i])->saved = TRUE;
  g_array_set_size (self->forgotten, 0);
  self->changed = FALSE;
  return TRUE;
}

RelayShown *
relay_screen_find (RelayScreen *self, const RelayPlace *place)
{
  for (guint i = 0; i < self->shown->len; i++) {
    RelayShown *shown = self->shown->pdata[i];

    if (shown->place.id == place->id && g_str_equal (shown->place.server, place->server))
      return shown;
  }
  return NULL;
}

RelayShown *
relay_screen_find_replaced (RelayScreen *self, const RelayShown *successor)
{
  for (guint i = 0; successor->tag_hash != NULL && i < self->shown->len; i++) {
    if (matches_hash (self->shown->pdata[i], successor->app, successor->tag_hash))
      return self->shown->pdata[i];
  }
  return NULL;
}

void
relay_screen_forget (RelayScreen *self, RelayShown *shown)
{
  Forgotten gone = {shown->notice, shown->saved ? shown->count : shown->taken};

  g_array_append_val (self->forgotten, gone);
  g_ptr_array_remove (self->shown, shown);
  self->changed = TRUE;
}

/* Closes all but the newest `kept` of those that match. */
static void
close_matches (RelayScreen *self, const char *app, const char *tag_hash, guint kept)
{
  guint found = 0;

  for (guint i = self->shown->len; i-- > 0;) {
    RelayShown *shown = self->shown->pdata[i];

    if (matches_hash (shown, app, tag_hash) && ++found > kept) {
      relay_server_close (self->server, &shown->place);
      relay_screen_forget (self, shown);
    }
  }
}

void
relay_screen_add (RelayScreen *self, RelayShown *shown)
{
  RelayShown *former = relay_screen_find (self, &shown->place);

  /* A server may give the id of one that it dropped without a word, or a new id to a replacement.
   */
  if (former != NULL)
    relay_screen_forget (self, former);
  if (shown->tag_hash != NULL)
    close_matches (self, shown->app, shown->tag_hash, 0);
  /* Left open, the oldest could be neither clicked nor withdrawn. */
  close_matches (self, shown->app, NULL, RELAY_MAX_SHOWN - 1);

  g_ptr_array_add (self->shown, shown);
  self->changed = TRUE;
  /* Against the specification, some servers give this id. Nothing can be done with it. */
  if (shown->place.id == 0)
    relay_screen_forget (self, shown);
}

void
relay_screen_keep_only (RelayScreen *self, const char *server)
{
  for (guint i = self->shown->len; i-- > 0;) {
    RelayShown *shown = self->shown->pdata[i];

    if (g_strcmp0 (shown->place.server, server) != 0)
      relay_screen_forget (self, shown);
  }
}

void
relay_screen_withdraw (RelayScreen *self, const char *app, const char *tag)
{
  g_autofree char *tag_hash = hash_tag (tag);

  close_matches (self, app, tag_hash, 0);
}
