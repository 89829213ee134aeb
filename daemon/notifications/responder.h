/* Acts on what the person did with a notification: stores the entry, and starts the app. */
#pragma once

#include "notifications/context.h"
#include "notifications/tray.h"

typedef struct RelayResponder RelayResponder;

/* A click or a press. All of it is borrowed. */
typedef struct {
  const char *app;
  const RelayNotificationRecord *notification;
  RelayInteraction interaction; /* all empty: there is nothing for the inbox */
  const char *token;            /* (nullable) */
  gboolean present;
  gboolean close; /* the notification, once the entry is on disk */
} RelayResponse;

RelayResponder *relay_responder_new (const RelayNotifierContext *context);
/* Tries once more to store what the disk has refused. */
void relay_responder_free (RelayResponder *self);

/* A press that cannot be stored is kept, and tried again until it is. */
void relay_responder_take (RelayResponder *self, const RelayResponse *response);
/* Makes the attempts that are due, and lowers `wake_at` to the next. */
void relay_responder_reconcile (RelayResponder *self, gint64 *wake_at);
/* The app has signed out. */
void relay_responder_forget (RelayResponder *self, const char *app);

/* Whether a press is still to be stored, or an app to be presented. */
gboolean relay_responder_is_busy (const RelayResponder *self);
