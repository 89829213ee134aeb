/* A second connection to the bus, for the Receive that waits. */
#include "poll-connection.h"

static void
on_opened (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GDBusConnection) bus = g_dbus_connection_new_for_address_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  ClientPollConnection *self = user_data;
  GDBusConnection *shared = self->context->bus;
  gboolean is_same_bus =
      bus && g_strcmp0 (g_dbus_connection_get_guid (bus), g_dbus_connection_get_guid (shared)) == 0;

  if (!is_same_bus)
    g_debug ("Receiving on the shared connection: %s",
             error ? error->message : "it is not to the session bus");
  self->bus = g_object_ref (is_same_bus ? bus : shared);
  g_clear_object (&self->opening);
  self->opened (self->user_data);
}

GDBusConnection *
client_poll_connection_ensure (ClientPollConnection *self)
{
  if (self->bus && self->bus != self->context->bus && g_dbus_connection_is_closed (self->bus))
    g_clear_object (&self->bus);
  if (self->bus || self->opening)
    return self->bus;

  g_autofree char *address = g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  if (!address) {
    self->bus = g_object_ref (self->context->bus);
    return self->bus;
  }

  self->opening = g_cancellable_new ();
  g_main_context_push_thread_default (self->context->main_context);
  g_dbus_connection_new_for_address (address,
                                     G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                         G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                     NULL, self->opening, on_opened, self);
  g_main_context_pop_thread_default (self->context->main_context);
  return NULL;
}

void
client_poll_connection_close (ClientPollConnection *self)
{
  g_cancellable_cancel (self->opening);
  g_clear_object (&self->opening);
  if (self->bus && self->bus != self->context->bus) {
    g_main_context_push_thread_default (self->context->main_context);
    g_dbus_connection_close (self->bus, NULL, NULL, NULL);
    g_main_context_pop_thread_default (self->context->main_context);
  }
  g_clear_object (&self->bus);
}
