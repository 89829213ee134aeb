/* The object on the session bus: its calls come in here, and its signals and properties go out. */
#include "config.h"

#include "bus/service.h"

#include "bus/callers.h"
#include "bus/methods.h"
#include "bus/values.h"
#include "notifications/notifier.h"
#include "relay-interface.h"

#define INTERFACE_VERSION 3

struct RelayService {
  GDBusConnection *bus;
  RelayBackend *backend;
  guint registration;
};

static void
emit (RelayService *self, const char *name, GVariant *parameters)
{
  g_dbus_connection_emit_signal (self->bus, NULL, RELAY_OBJECT_PATH, relay_dbus_interface.name,
                                 name, parameters, NULL);
}

static void
on_state_changed (const char *app, RelayState state, gpointer self)
{
  g_debug ("%s is %s", app, relay_state_to_string (state));
  emit (self, "StateChanged", g_variant_new ("(ss)", app, relay_state_to_string (state)));
}

static void
on_status_changed (const char *app, gpointer self)
{
  emit (self, "StatusChanged", g_variant_new ("(s)", app));
}

static void
on_subscriptions_changed (const char *app, gpointer self)
{
  emit (self, "SubscriptionsChanged", g_variant_new ("(s)", app));
}

static void
on_messages_available (const char *app, gpointer self)
{
  emit (self, "MessagesAvailable", g_variant_new ("(s)", app));
}

static void
on_credential_expiring (const char *app, gint64 expires, gpointer self)
{
  emit (self, "CredentialExpiring", g_variant_new ("(sx)", app, expires));
}

static void
on_connections_changed (guint connections, gpointer user_data)
{
  RelayService *self = user_data;

  g_dbus_connection_emit_signal (self->bus, NULL, RELAY_OBJECT_PATH,
                                 "org.freedesktop.DBus.Properties", "PropertiesChanged",
                                 g_variant_new_parsed ("(%s, {'Connections': <%u>}, @as [])",
                                                       relay_dbus_interface.name, connections),
                                 NULL);
}

static void
on_identified (const char *sandbox_id, const GError *error, gpointer data)
{
  if (error != NULL)
    relay_call_finish (data, error);
  else
    relay_methods_dispatch (data, sandbox_id);
}

static void
on_method_call (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                const char *method, GVariant *parameters, GDBusMethodInvocation *invocation,
                gpointer user_data)
{
  RelayService *self = user_data;

  relay_callers_identify (self->backend->callers, sender, on_identified,
                          relay_call_new (self->backend, invocation));
}

static GVariant *
on_get_property (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                 const char *name, GError **error, gpointer user_data)
{
  RelayService *self = user_data;

  if (g_str_equal (name, "Version"))
    return g_variant_new_string (PACKAGE_VERSION);
  if (g_str_equal (name, "InterfaceVersion"))
    return g_variant_new_uint32 (INTERFACE_VERSION);
  return g_variant_new_uint32 (relay_count_connections (self->backend->relay));
}

static void
on_caller_left (const char *sender, gpointer user_data)
{
  RelayService *self = user_data;

  relay_caller_left (self->backend->relay, sender);
  relay_desktop_caller_left (self->backend->desktop, sender);
}

RelayService *
relay_service_new (GDBusConnection *bus, const RelayContext *context, GError **error)
{
  static const GDBusInterfaceVTable vtable = {on_method_call, on_get_property};
  static const RelayListener listener = {
      on_state_changed,      on_status_changed,      on_subscriptions_changed,
      on_messages_available, on_credential_expiring, on_connections_changed,
  };
  g_autoptr (RelayService) self = g_new0 (RelayService, 1);

  self->bus = g_object_ref (bus);
  self->backend = g_rc_box_new0 (RelayBackend);
  self->backend->secrets = context->secrets;
  self->backend->callers = relay_callers_new (bus, on_caller_left, self);
  self->backend->desktop = context->desktop;
  self->backend->relay = relay_new (context, &listener, self, error);
  if (self->backend->relay == NULL)
    return NULL;

  self->registration = g_dbus_connection_register_object (
      bus, RELAY_OBJECT_PATH, (GDBusInterfaceInfo *) &relay_dbus_interface, &vtable, self, NULL,
      error);
  return self->registration != 0 ? g_steal_pointer (&self) : NULL;
}

void
relay_service_free (RelayService *self)
{
  if (self->registration != 0)
    g_dbus_connection_unregister_object (self->bus, self->registration);
  g_clear_pointer (&self->backend->relay, relay_free);
  relay_callers_free (self->backend->callers);
  g_rc_box_release (self->backend);
  g_object_unref (self->bus);
  g_free (self);
}

Relay *
relay_service_get_relay (RelayService *self)
{
  return self->backend->relay;
}

gboolean
relay_service_is_busy (RelayService *self)
{
  return self->backend->open_calls > 0;
}
