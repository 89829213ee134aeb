/* The one table that ties error codes to their D-Bus names. */
#include "push-relay-error.h"

#include <gio/gio.h>

static const GDBusErrorEntry entries[] = {
    {PUSH_RELAY_ERROR_INVALID_ARGUMENT, "org.pushrelay.Error.InvalidArgument"},
    {PUSH_RELAY_ERROR_NOT_SIGNED_IN, "org.pushrelay.Error.NotSignedIn"},
    {PUSH_RELAY_ERROR_NOT_AUTHORIZED, "org.pushrelay.Error.NotAuthorized"},
    {PUSH_RELAY_ERROR_TOPIC_DENIED, "org.pushrelay.Error.TopicDenied"},
    {PUSH_RELAY_ERROR_UNREACHABLE, "org.pushrelay.Error.Unreachable"},
    {PUSH_RELAY_ERROR_TIMED_OUT, "org.pushrelay.Error.TimedOut"},
    {PUSH_RELAY_ERROR_CANCELLED, "org.pushrelay.Error.Cancelled"},
    {PUSH_RELAY_ERROR_LIMIT_EXCEEDED, "org.pushrelay.Error.LimitExceeded"},
    {PUSH_RELAY_ERROR_STORAGE_FAILED, "org.pushrelay.Error.StorageFailed"},
    {PUSH_RELAY_ERROR_ACCESS_DENIED, "org.pushrelay.Error.AccessDenied"},
    /* These arise in the client library. The daemon sends only Unavailable, when it cannot start.
     */
    {PUSH_RELAY_ERROR_NOT_INSTALLED, "org.pushrelay.Error.NotInstalled"},
    {PUSH_RELAY_ERROR_UNAVAILABLE, "org.pushrelay.Error.Unavailable"},
    {PUSH_RELAY_ERROR_NOT_SUPPORTED, "org.pushrelay.Error.NotSupported"},
};
G_STATIC_ASSERT (G_N_ELEMENTS (entries) == PUSH_RELAY_ERROR_NOT_SUPPORTED + 1);

/**
 * push_relay_error_quark:
 *
 * Gets the error domain of Push Relay, and registers its D-Bus error names with GDBus.
 *
 * Returns: the domain
 */
GQuark
push_relay_error_quark (void)
{
  static gsize quark;

  if (g_once_init_enter (&quark)) {
    GQuark domain = g_quark_from_static_string ("push-relay-error-quark");

    /* One by one, as g_dbus_error_register_error_domain() warns in a program that has this file
     * twice: linked in, and through the client library. */
    for (gsize i = 0; i < G_N_ELEMENTS (entries); i++)
      g_dbus_error_register_error (domain, entries[i].error_code, entries[i].dbus_error_name);
    g_once_init_leave (&quark, domain);
  }
  return (GQuark) quark;
}
