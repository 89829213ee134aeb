/* Turns an async call into a sync one, without running any of the app's own sources. */
#pragma once

#include <gio/gio.h>

typedef struct {
  GMainContext *context; /* (owned) */
  GAsyncResult *result;  /* (owned) */
} ClientWait;

/* Start the call after this, with client_wait_on_ready() and the ClientWait as its callback. */
ClientWait client_wait_begin (void);
void client_wait_on_ready (GObject *source, GAsyncResult *result, gpointer user_data);
GAsyncResult *client_wait_for_result (ClientWait *self);
void client_wait_clear (ClientWait *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClientWait, client_wait_clear)
