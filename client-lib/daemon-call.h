/* Calls to the daemon, with errors that a person can act on. */
#pragma once

#include "client-context.h"
#include "relay-names.h"

typedef enum {
  CLIENT_CALL_DEFAULT = 0,
  CLIENT_CALL_NO_START = 1 << 0,   /* fail if the daemon is not running */
  CLIENT_CALL_NO_TIMEOUT = 1 << 1, /* the call may wait for ever */
} ClientCallFlags;

typedef struct {
  const char *method;     /* static */
  GVariant *arguments;    /* floating */
  const char *reply_type; /* static; NULL if the reply is not read */
  ClientCallFlags flags;
  const char *new_key;   /* static; a key in the arguments that version 1 refuses, if any */
  const char *interface; /* static; NULL for the main one */
  GDBusConnection *bus;  /* NULL for the context's */
} ClientCall;

/* A call that reads one of the daemon's properties. */
ClientCall client_call_for_property (const char *name);
/* Takes the reply for InterfaceVersion. NULL gives 0. */
guint client_read_interface_version (GVariant *reply);

/* `tag` is the public function that starts the call. */
GTask *client_task_new (gpointer source, gpointer tag, GCancellable *cancellable,
                        GAsyncReadyCallback callback, gpointer user_data);

/* Makes a call that the app asked for, from any thread, and again if the daemon stops before it
 * answers. The result of `task` is the reply. */
void client_call (const ClientContext *context, const ClientCall *call, GTask *task);

/* Makes a call of the client's own, once. If the client goes first, `callback` gets
 * G_IO_ERROR_CANCELLED and must not touch it. */
void client_call_in_background (const ClientContext *context, const ClientCall *call,
                                GAsyncReadyCallback callback, gpointer user_data);

GVariant *client_call_finish (GAsyncResult *result, GError **error);
/* These first check a result that the app hands back. */
GVariant *client_call_finish_for (gpointer source, gpointer tag, GAsyncResult *result,
                                  GError **error);
gboolean client_call_succeeded (gpointer source, gpointer tag, GAsyncResult *result,
                                GError **error);

/* A GVariant takes only UTF-8. `what` names the value in the error, which never quotes it. */
gboolean client_check_text (const char *text, const char *what, GError **error);
/* Returns a floating `as`. `texts` may be NULL. */
GVariant *client_strv_to_variant (const char *const *texts, const char *what, GError **error);
