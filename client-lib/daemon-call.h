/* How a client, or a list of apps, reaches the daemon: its bus and main context, calls with errors
 * that a person can act on, and trying again. */
#pragma once

#include "push-relay.h"
#include "relay-names.h"

typedef struct {
  GObject *owner;             /* which embeds this, and outlives its parts */
  char *app;                  /* (owned) (nullable) */
  GDBusConnection *bus;       /* (owned) NULL until connected */
  GMainContext *main_context; /* (owned) all state is changed by the thread that holds it */
  GCancellable *cancellable;  /* (owned) cancelled as the owner is disposed of */
  GAsyncQueue *invocations;   /* (owned) */
  guint signal_watch;
  guint name_watch;
} ClientContext;

typedef void (*ClientFunc) (gpointer owner, gpointer data);

void client_context_init (ClientContext *self, gpointer owner);
void client_context_clear (ClientContext *self);

/* Gets the session bus, unless `bus` is set. */
gboolean client_context_connect (ClientContext *self, GCancellable *cancellable, GError **error);

/* Calls `function` while holding the main context: at once, or from the main loop if another
 * thread holds it. Calls keep their order. This is how an app's call from any thread gets at the
 * owner's state; the functions below, and those of the owner's parts, assume it. */
void client_context_invoke (ClientContext *self, ClientFunc function, gpointer data,
                            GDestroyNotify destroy);

/* Follows the daemon's signals about `app`, or all apps, and the bus's NameOwnerChanged about the
 * daemon. */
void client_context_watch (ClientContext *self, GDBusSignalCallback on_signal,
                           GDBusSignalCallback on_name_owner_changed, gpointer user_data);
/* No callback for a signal or a background call touches the owner after this. */
void client_context_stop (ClientContext *self);

/* Attaches `source` to the main context, and returns it for client_clear_source(). */
GSource *client_attach_source (const ClientContext *self, GSource *source, GSourceFunc function,
                               gpointer user_data);
void client_clear_source (GSource **source);

typedef enum {
  CLIENT_CALL_DEFAULT = 0,
  CLIENT_CALL_NO_START = 1 << 0,   /* fail if the daemon is not running */
  CLIENT_CALL_NO_TIMEOUT = 1 << 1, /* the call may wait for ever, and is made only once */
} ClientCallFlags;

typedef struct {
  const char *method;     /* static */
  GVariant *arguments;    /* floating */
  const char *reply_type; /* static; NULL if the reply is not read */
  ClientCallFlags flags;
  const char *interface; /* static; NULL for the main one */
  GDBusConnection *bus;  /* NULL for the context's */
} ClientCall;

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

/* Has `task` succeed where there is nothing to ask. */
void client_skip_call (GTask *task);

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

/* Takes the path of a file like /.flatpak-info. FALSE if there is none, as outside a Flatpak. */
gboolean client_lacks_bus_permission (const char *info_path);

/* Turns an async call into a sync one, without running any of the app's own sources. */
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

/* Spaces out the attempts after a failure of the client's own calls, and tells the app once. */
typedef struct {
  const ClientContext *context;
  void (*again) (gpointer user_data);
  gpointer user_data;

  GSource *timer; /* (owned) set while an attempt is held back */
  guint delay_ms;
  gint64 failed_at;
  guint failures;   /* since the last success */
  GError *reported; /* (owned) since the last success */
} ClientRetry;

/* Has `again` called later. It may emit PushRelayClient::failed, whose handlers may drop the
 * client, so it must be the last thing that its caller does. */
void client_retry_fail (ClientRetry *self, const GError *error);

/* Ends the wait, as the cause has gone. The delay stays, in case the daemon keeps crashing. */
void client_retry_reset (ClientRetry *self);
