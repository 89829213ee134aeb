/* One method call, from its arrival to its one reply. */
#include "config.h"

#include "bus/call.h"

#include <glib/gi18n-lib.h>

RelayCall *
relay_call_new (RelayBackend *backend, GDBusMethodInvocation *invocation)
{
  RelayCall *self = g_new0 (RelayCall, 1);

  self->backend = g_rc_box_acquire (backend);
  self->invocation = invocation;
  self->parameters = g_dbus_method_invocation_get_parameters (invocation);
  self->sender = g_dbus_method_invocation_get_sender (invocation);
  if (g_variant_n_children (self->parameters) > 0)
    g_variant_get_child (self->parameters, 0, "&s", &self->app);
  backend->open_calls++;
  return self;
}

static void
free_call (RelayCall *self)
{
  self->backend->open_calls--;
  g_rc_box_release (self->backend);
  g_free (self);
}

void
relay_call_return (RelayCall *self, GVariant *value)
{
  g_dbus_method_invocation_return_value (self->invocation, g_variant_new_tuple (&value, 1));
  free_call (self);
}

void
relay_call_abandon (RelayCall *self)
{
  g_dbus_method_invocation_return_error_literal (
      self->invocation, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY, _ ("Push Relay is stopping."));
  free_call (self);
}

void
relay_call_finish (RelayCall *self, const GError *error)
{
  if (error != NULL && self->backend->relay == NULL) {
    relay_call_abandon (self);
    return;
  }

  if (error == NULL) {
    g_dbus_method_invocation_return_value (self->invocation, NULL);
  } else {
    /* It may hold a file name. */
    g_autofree char *message = g_utf8_make_valid (error->message, -1);

    g_dbus_method_invocation_return_error_literal (self->invocation, error->domain, error->code,
                                                   message);
  }
  free_call (self);
}
