/* The notifications that are on screen. Memory leads and the store follows, so that a failing disk
 * causes no repeat, and a later run can still replace and withdraw them. */
#pragma once

#include "notifications/server.h"

/* For each app. Some servers never report a notification closed. */
#define RELAY_MAX_SHOWN 64

typedef struct RelayScreen RelayScreen;

typedef struct {
  gint64 notice;
  char *app;
  char *tag_hash; /* (nullable): a tag can be as long as a message */
  RelayPlace place;
  guint64 count; /* that a fold shows */
  guint64 taken; /* of `count`, from the notice that waited */
  gboolean saved;
} RelayShown;

RelayShown *relay_shown_new (const char *app, const RelayNotificationHead *head);
void relay_shown_free (RelayShown *shown);
/* A NULL `tag` stands for any. */
gboolean relay_shown_matches (const RelayShown *shown, const char *app, const char *tag);

RelayScreen *relay_screen_new (RelayStore *store, RelayServer *server);
void relay_screen_free (RelayScreen *self);
gboolean relay_screen_is_empty (RelayScreen *self);

/* Takes up what an earlier run showed. It belongs inside a transaction. */
void relay_screen_load (RelayScreen *self, const char *app);
/* Commits what has changed. After a failure, the next call tries it all again. */
gboolean relay_screen_save (RelayScreen *self, GError **error);

/* Each returns NULL when there is none. */
RelayShown *relay_screen_find (RelayScreen *self, const RelayPlace *place);
RelayShown *relay_screen_find_replaced (RelayScreen *self, const RelayShown *successor);

/* Takes `shown`, in the place of the one that it replaces. */
void relay_screen_add (RelayScreen *self, RelayShown *shown);
void relay_screen_forget (RelayScreen *self, RelayShown *shown);
/* Forgets all but those of `server`, which may be NULL. */
void relay_screen_keep_only (RelayScreen *self, const char *server);
/* Closes those with that tag, or all of the app for NULL. */
void relay_screen_withdraw (RelayScreen *self, const char *app, const char *tag);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayShown, relay_shown_free)
