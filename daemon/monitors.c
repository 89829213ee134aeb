/* Listens to GNetworkMonitor, to the kernel and to logind. */
#include "monitors.h"

#include "util/log.h"

#include <gio/gio.h>
#include <glib-unix.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

/* Joining a network takes several steps. Those within this time of the first count as one. */
#define SETTLE_MS 500

struct RelayMonitors {
  void (*network_changed) (gpointer user_data);
  void (*resumed) (gpointer user_data);
  gpointer user_data;

  GNetworkMonitor *network; /* (owned) */
  char *situation;          /* (owned): the last describe_network() */
  gboolean has_been_available;
  guint settle_timer;
  int netlink;
  guint netlink_watch; /* 0 without that socket */

  GCancellable *cancellable;   /* (owned) */
  GDBusConnection *system_bus; /* (owned) (nullable) */
  guint sleep_subscription;
};

static void
append_address (GString *text, const struct ifaddrs *entry)
{
  if (!entry->ifa_addr || !(entry->ifa_flags & IFF_RUNNING))
    return;

  gsize size = entry->ifa_addr->sa_family == AF_INET6 ? sizeof (struct sockaddr_in6)
                                                      : sizeof (struct sockaddr_in);
  g_autoptr (GSocketAddress) native = g_socket_address_new_from_native (entry->ifa_addr, size);
  if (!G_IS_INET_SOCKET_ADDRESS (native))
    return;

  /* Each container that starts brings a link-local address, which leads to no broker. */
  GInetAddress *address = g_inet_socket_address_get_address (G_INET_SOCKET_ADDRESS (native));
  if (!g_inet_address_get_is_link_local (address)) {
    g_autofree char *name = g_inet_address_to_string (address);
    g_string_append_printf (text, " %s/%s", entry->ifa_name, name);
  }
}

/* The kernel's tables, as proc(5) has them, without their counters. */
static void
append_routes (GString *text, const char *table, guint counter_columns)
{
  g_autofree char *contents = NULL;
  g_auto (GStrv) routes = NULL;

  if (!g_file_get_contents (table, &contents, NULL, NULL))
    return;
  routes = g_strsplit (contents, "\n", -1);
  for (char **route = routes; *route; route++) {
    char *rest = *route;
    const char *field = NULL;

    /* Link-local and multicast routes come with each container, and lead to no broker. */
    if (g_str_has_prefix (*route, "fe80") || g_str_has_prefix (*route, "ff00"))
      continue;
    for (guint column = 0; (field = strtok_r (NULL, " \t", &rest)); column++) {
      if (!(counter_columns & 1U << column))
        g_string_append_printf (text, " %s", field);
    }
  }
}

/* GNetworkMonitor also signals as it starts, and each time that a router repeats its routes. A
 * change is real when this text changes. */
static char *
describe_network (RelayMonitors *self)
{
  GString *text = g_string_new (NULL);
  gboolean available = g_network_monitor_get_network_available (self->network);
  GNetworkConnectivity connectivity = g_network_monitor_get_connectivity (self->network);
  struct ifaddrs *entries = NULL;

  /* In GLib 2.90 it starts as offline, and takes a moment to find the routes that were there all
   * along. Until then only the kernel's tables count. */
  self->has_been_available |= available;
  g_string_printf (text, "%d %d %d", available || !self->has_been_available,
                   g_network_monitor_get_network_metered (self->network),
                   (int) (self->has_been_available ? connectivity : G_NETWORK_CONNECTIVITY_FULL));
  if (getifaddrs (&entries) == 0) {
    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next)
      append_address (text, entry);
    freeifaddrs (entries);
  }
  append_routes (text, "/proc/net/route", 1U << 4 | 1U << 5);
  append_routes (text, "/proc/net/ipv6_route", 1U << 6 | 1U << 7);
  return g_string_free (text, FALSE);
}

static void
on_settled (gpointer user_data)
{
  RelayMonitors *self = user_data;

  self->settle_timer = 0;
  self->network_changed (self->user_data);
}

static void
on_network_signal (RelayMonitors *self)
{
  g_autofree char *before = self->situation;

  self->situation = describe_network (self);
  if (self->settle_timer == 0 && !g_str_equal (before, self->situation))
    self->settle_timer = g_timeout_add_once (SETTLE_MS, on_settled, self);
}

static gboolean
on_netlink (int fd, GIOCondition condition, gpointer user_data)
{
  char byte = 0;

  /* Each call discards one message: what has changed is read from the tables. */
  while (recv (fd, &byte, 1, 0) > 0)
    continue;
  on_network_signal (user_data);
  return G_SOURCE_CONTINUE;
}

/* In newer releases, GNetworkMonitor tells only of the first default route and of the last. A VPN
 * or a second network would go unnoticed. */
static void
watch_netlink (RelayMonitors *self)
{
  const struct sockaddr_nl address = {
      .nl_family = AF_NETLINK,
      .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV4_ROUTE | RTMGRP_IPV6_IFADDR | RTMGRP_IPV6_ROUTE,
  };

  self->netlink = socket (AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);
  if (self->netlink >= 0 &&
      bind (self->netlink, (const struct sockaddr *) &address, sizeof address) == 0)
    self->netlink_watch = g_unix_fd_add (self->netlink, G_IO_IN, on_netlink, self);
}

static void
on_prepare_for_sleep (GDBusConnection *bus, const char *sender, const char *path,
                      const char *interface, const char *signal, GVariant *parameters,
                      gpointer user_data)
{
  RelayMonitors *self = user_data;
  gboolean falling_asleep = TRUE;

  if (g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(b)")))
    g_variant_get (parameters, "(b)", &falling_asleep);
  if (!falling_asleep)
    self->resumed (self->user_data);
}

static void
on_system_bus (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  GDBusConnection *bus = g_bus_get_finish (result, &error);

  if (!bus) {
    relay_debug ("no-system-bus", NULL, "Not watching for resume from suspend: %s", error->message);
    return;
  }

  /* The connection is shared with GNetworkMonitor, and by default its end would be ours too. */
  g_dbus_connection_set_exit_on_close (bus, FALSE);

  RelayMonitors *self = user_data;
  self->system_bus = bus;
  self->sleep_subscription = g_dbus_connection_signal_subscribe (
      bus, "org.freedesktop.login1", "org.freedesktop.login1.Manager", "PrepareForSleep",
      "/org/freedesktop/login1", NULL, G_DBUS_SIGNAL_FLAGS_NONE, on_prepare_for_sleep, self, NULL);
}

RelayMonitors *
relay_monitors_new (void (*network_changed) (gpointer user_data),
                    void (*resumed) (gpointer user_data), gpointer user_data)
{
  RelayMonitors *self = g_new0 (RelayMonitors, 1);

  self->network_changed = network_changed;
  self->resumed = resumed;
  self->user_data = user_data;

  self->network = g_object_ref (g_network_monitor_get_default ());
  watch_netlink (self);
  self->situation = describe_network (self);
  g_signal_connect_swapped (self->network, "network-changed", G_CALLBACK (on_network_signal), self);
  /* The end of a captive portal changes only a property. */
  g_signal_connect_swapped (self->network, "notify", G_CALLBACK (on_network_signal), self);

  self->cancellable = g_cancellable_new ();
  g_bus_get (G_BUS_TYPE_SYSTEM, self->cancellable, on_system_bus, self);
  return self;
}

void
relay_monitors_free (RelayMonitors *self)
{
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  if (self->system_bus)
    g_dbus_connection_signal_unsubscribe (self->system_bus, self->sleep_subscription);
  g_clear_object (&self->system_bus);

  g_clear_handle_id (&self->netlink_watch, g_source_remove);
  if (self->netlink >= 0)
    close (self->netlink);
  g_clear_handle_id (&self->settle_timer, g_source_remove);
  g_signal_handlers_disconnect_by_data (self->network, self);
  g_object_unref (self->network);
  g_free (self->situation);
  g_free (self);
}
