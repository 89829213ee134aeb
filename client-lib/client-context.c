/* What the parts of a client, or of a list of apps, share: the bus and the main context. */
#include "config.h"

#include "client-context.h"

#include <glib/gi18n-lib.h>

#include "push-relay-error.h"
#include "relay-names.h"

typedef struct {
  ClientFunc function;
  gpointer data;
  GDestroyNotify destroy;
} Invocation;

static void
invocation_free (gpointer data)
{
  Invocation *invocation = data;

  if (invocation->destroy && invocation->data)
    invocation->destroy (invocation->data);
  g_free (invocation);
}

void
client_context_init (ClientContext *self, gpointer owner)
{
  static gsize initialised;

  if (g_once_init_enter (&initialised)) {
    bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
    bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
    /* GDBus must know the error names before the first reply comes. */
    push_relay_error_quark ();
    g_once_init_leave (&initialised, 1);
  }

  self->owner = owner;
  self->main_context = g_main_context_ref_thread_default ();
  self->cancellable = g_cancellable_new ();
  self->invocations = g_async_queue_new_full (invocation_free);
}

void
client_context_clear (ClientContext *self)
{
  g_async_queue_unref (self->invocations);
  g_object_unref (self->cancellable);
  g_main_context_unref (self->main_context);
  g_clear_object (&self->bus);
  g_free (self->app);
}

gboolean
client_context_connect (ClientContext *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (!self->bus)
    self->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, cancellable, &cause);
  if (self->bus)
    return TRUE;

  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                 _ ("Push Relay needs a D-Bus session bus, and none was found: %s"),
                 cause->message);
  return FALSE;
}

static gboolean
run_invocations (gpointer user_data)
{
  ClientContext *self = user_data;
  Invocation *invocation;

  while ((invocation = g_async_queue_try_pop (self->invocations))) {
    invocation->function (self->owner, invocation->data);
    invocation_free (invocation);
  }
  return G_SOURCE_REMOVE;
}

static void
unref_owner (gpointer user_data)
{
  g_object_unref (((ClientContext *) user_data)->owner);
}

void
client_context_invoke (ClientContext *self, ClientFunc function, gpointer data,
                       GDestroyNotify destroy)
{
  Invocation *invocation = g_new (Invocation, 1);

  *invocation = (Invocation){function, data, destroy};
  g_async_queue_push (self->invocations, invocation);

  /* g_main_context_invoke() would defer inside every _sync call, which has a context of its own,
   * and a script may never run the main loop. */
  if (g_main_context_acquire (self->main_context)) {
    run_invocations (self);
    g_main_context_release (self->main_context);
    return;
  }

  g_autoptr (GSource) idle = g_idle_source_new ();
  g_object_ref (self->owner);
  g_source_set_priority (idle, G_PRIORITY_HIGH);
  g_source_set_callback (idle, run_invocations, self, unref_owner);
  g_source_attach (idle, self->main_context);
}

void
client_context_watch (ClientContext *self, GDBusSignalCallback on_signal,
                      GDBusSignalCallback on_name_owner_changed, gpointer user_data)
{
  g_main_context_push_thread_default (self->main_context);
  self->signal_watch = g_dbus_connection_signal_subscribe (
      self->bus, RELAY_BUS_NAME, RELAY_INTERFACE, NULL, RELAY_OBJECT_PATH, self->app,
      G_DBUS_SIGNAL_FLAGS_NONE, on_signal, user_data, NULL);
  self->name_watch = g_dbus_connection_signal_subscribe (
      self->bus, "org.freedesktop.DBus", "org.freedesktop.DBus", "NameOwnerChanged",
      "/org/freedesktop/DBus", RELAY_BUS_NAME, G_DBUS_SIGNAL_FLAGS_NONE, on_name_owner_changed,
      user_data, NULL);
  g_main_context_pop_thread_default (self->main_context);
}

void
client_context_stop (ClientContext *self)
{
  if (self->signal_watch) {
    g_dbus_connection_signal_unsubscribe (self->bus, self->signal_watch);
    g_dbus_connection_signal_unsubscribe (self->bus, self->name_watch);
    self->signal_watch = self->name_watch = 0;
  }
  g_cancellable_cancel (self->cancellable);
}

GSource *
client_attach_source (const ClientContext *self, GSource *source, GSourceFunc function,
                      gpointer user_data)
{
  g_source_set_callback (source, function, user_data, NULL);
  g_source_attach (source, self->main_context);
  return source;
}

void
client_clear_source (GSource **source)
{
  if (*source)
    g_source_destroy (*source);
  g_clear_pointer (source, g_source_unref);
}
