/* Calls to the daemon, with errors that a person can act on. */
#pragma once

#include "relay-names.h"

#include <gio/gio.h>

/* What the parts of a client share. The client owns it, and outlives them. */
typedef struct {
  GObject *client;
  char *app;
  GDBusConnection *bus;
  GMainContext *main_context; /* where all that the client does by itself happens */
  GCancellable *cancellable;  /* cancelled as the client goes */
} ClientContext;

typedef enum {
  CLIENT_CALL_DEFAULT = 0,
  CLIENT_CALL_NO_START = 1 << 0,   /* fail if the daemon is not running */
  CLIENT_CALL_NO_TIMEOUT = 1 << 1, /* the daemon bounds the wait */
  CLIENT_CALL_PROPERTIES = 1 << 2, /* the method is one of org.freedesktop.DBus.Properties */
} ClientCallFlags;

typedef struct {
  const char *method;     /* static */
  GVariant *arguments;    /* floating */
  const char *reply_type; /* static; NULL if the reply is not read */
  ClientCallFlags flags;
} ClientCall;

/* Makes a call that the app asked for, again if the daemon stops before it answers. The result of
 * `task` is the reply. */
void client_call (const ClientContext *context, const ClientCall *call, GTask *task);

/* Makes a call of the client's own, once. If the client goes first, `callback` gets
 * G_IO_ERROR_CANCELLED and must not touch it. */
void client_call_in_background (const ClientContext *context, const ClientCall *call,
                                GAsyncReadyCallback callback, gpointer user_data);

GVariant *client_call_finish (GAsyncResult *result, GError **error);
/* These first check a result that the app hands back. */
GVariant *client_call_finish_for (gpointer source, GAsyncResult *result, GError **error);
gboolean client_call_succeeded (gpointer source, GAsyncResult *result, GError **error);

/* Attaches `source` to the client's context, and returns it for client_clear_source(). */
GSource *client_attach_source (const ClientContext *context, GSource *source, GSourceFunc function,
                               gpointer user_data);
void client_clear_source (GSource **source);

/* A GVariant takes only UTF-8. `what` names the value in the error, which never quotes it. */
gboolean client_check_text (const char *text, const char *what, GError **error);
