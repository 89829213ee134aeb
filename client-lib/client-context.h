/* What the parts of a client, or of a list of apps, share: the bus and the main context. */
#pragma once

#include <gio/gio.h>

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
