/* Answers GetProxy. It tells no password, so any caller may ask. */
#include "config.h"

#include "diagnostics.h"

#include "net/proxy.h"
#include "push-relay-error.h"
#include "relay-names.h"

#include <glib/gi18n-lib.h>

static const char xml[] = "<node><interface name='org.pushrelay.Diagnostics1'>"
                          "<method name='GetProxy'>"
                          "<arg name='url' type='s' direction='in'/>"
                          "<arg name='proxy' type='s' direction='out'/>"
                          "</method>"
                          "</interface></node>";

static void
on_proxy_known (GObject *source, GAsyncResult *result, gpointer invocation)
{
  g_autofree char *proxy = relay_proxy_look_up_finish (result);

  g_dbus_method_invocation_return_value (invocation, g_variant_new ("(s)", proxy ? proxy : ""));
}

static void
on_get_proxy (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
              const char *method, GVariant *parameters, GDBusMethodInvocation *invocation,
              gpointer user_data)
{
  g_autoptr (GSocketConnectable) address = NULL;
  const char *url = NULL;

  g_variant_get (parameters, "(&s)", &url);
  address = relay_proxy_address_for_url (url);
  if (address != NULL)
    relay_proxy_look_up_async (address, on_proxy_known, invocation);
  else
    g_dbus_method_invocation_return_error_literal (invocation, PUSH_RELAY_ERROR,
                                                   PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                                                   _ ("That is not the URL of an endpoint."));
}

guint
relay_diagnostics_export (GDBusConnection *bus, GError **error)
{
  static const GDBusInterfaceVTable vtable = {on_get_proxy};
  g_autoptr (GDBusNodeInfo) node = g_dbus_node_info_new_for_xml (xml, NULL);

  return g_dbus_connection_register_object (bus, RELAY_OBJECT_PATH, node->interfaces[0], &vtable,
                                            NULL, NULL, error);
}
