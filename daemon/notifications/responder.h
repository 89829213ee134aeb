/* Acts on what the person did with a notification: stores the entry, and starts the app. */
#pragma once

#include "core/ports/notification-store.h"
#include "notifications/context.h"

typedef struct RelayResponder RelayResponder;

/* A click or a press. All of it is borrowed. */
typedef struct {
  const char *app;
  gint64 notification;          /* its id in the store */
  RelayInteraction interaction; /* all empty: there is nothing for the inbox */
  const char *token;            /* (nullable) */
  gboolean present;
  const RelayPlace *to_close; /* (nullable): once the entry is on disk */
} RelayResponse;

/* Called from relay_responder_reconcile(), for an app that is not running and cannot be started. */
typedef void (*RelayCannotStartFunc) (const char *app, gpointer user_data);

RelayResponder *relay_responder_new (const RelayNotifierContext *context,
                                     RelayCannotStartFunc cannot_start, gpointer user_data);
/* Tries once more to store what the disk has refused. */
void relay_responder_free (RelayResponder *self);

/* A press that cannot be stored is kept, and tried again until it is. It needs the notification's
 * row until then, and removes it. */
void relay_responder_take (RelayResponder *self, const RelayResponse *response);
/* Makes the attempts that are due, and lowers `wake_at` to the next. */
void relay_responder_reconcile (RelayResponder *self, gint64 *wake_at);
/* The app has signed out. */
void relay_responder_forget (RelayResponder *self, const char *app);

/* Whether a press is still to be stored, or an app to be presented. */
gboolean relay_responder_is_busy (const RelayResponder *self);
