/* Asks GIO's proxy resolver what GSocketClient asks it, and sorts addresses. */
#include "net/proxy.h"

GSocketConnectable *
relay_proxy_address_for_url (const char *url)
{
  /* Proxy settings have no entry for WebSockets: like a browser, use the one for the web. */
  static const struct {
    const char *scheme;
    const char *in_settings;
    int port;
  } schemes[] = {
      {"http", "http", 80},  {"ws", "http", 80},     {"https", "https", 443},
      {"wss", "https", 443}, {"mqtt", "mqtt", 1883}, {"mqtts", "mqtts", 8883},
  };
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
  const char *host = uri ? g_uri_get_host (uri) : NULL;

  for (gsize i = 0; host && *host != '\0' && i < G_N_ELEMENTS (schemes); i++) {
    if (g_str_equal (g_uri_get_scheme (uri), schemes[i].scheme))
      return g_object_new (G_TYPE_NETWORK_ADDRESS, "scheme", schemes[i].in_settings, "hostname",
                           host, "port",
                           g_uri_get_port (uri) > 0 ? g_uri_get_port (uri) : schemes[i].port, NULL);
  }
  return NULL;
}

void
relay_proxy_look_up_async (GSocketConnectable *address, GAsyncReadyCallback callback,
                           gpointer user_data)
{
  GNetworkAddress *target = G_NETWORK_ADDRESS (address);
  g_autofree char *uri = g_uri_join (G_URI_FLAGS_NONE, g_network_address_get_scheme (target), NULL,
                                     g_network_address_get_hostname (target),
                                     g_network_address_get_port (target), "", NULL, NULL);

  g_proxy_resolver_lookup_async (g_proxy_resolver_get_default (), uri, NULL, callback, user_data);
}

char *
relay_proxy_look_up_finish (GAsyncResult *result)
{
  g_auto (GStrv) proxies =
      g_proxy_resolver_lookup_finish (g_proxy_resolver_get_default (), result, NULL);
  g_autoptr (GUri) uri =
      proxies && proxies[0] ? g_uri_parse (proxies[0], G_URI_FLAGS_ENCODED, NULL) : NULL;

  if (!uri || g_str_equal (g_uri_get_scheme (uri), "direct"))
    return NULL;
  return g_uri_join (G_URI_FLAGS_ENCODED, g_uri_get_scheme (uri), NULL, g_uri_get_host (uri),
                     g_uri_get_port (uri), "", NULL, NULL);
}

RelayScope
relay_address_get_scope (GInetAddress *address)
{
  static const struct {
    const char *network;
    RelayScope scope;
  } ranges[] = {
      /* The unspecified addresses lead to this machine too. */
      {"127.0.0.0/8", RELAY_SCOPE_LOOPBACK},  {"0.0.0.0/8", RELAY_SCOPE_LOOPBACK},
      {"::/127", RELAY_SCOPE_LOOPBACK},       {"169.254.0.0/16", RELAY_SCOPE_LINK_LOCAL},
      {"fe80::/10", RELAY_SCOPE_LINK_LOCAL},  {"10.0.0.0/8", RELAY_SCOPE_PRIVATE},
      {"172.16.0.0/12", RELAY_SCOPE_PRIVATE}, {"192.168.0.0/16", RELAY_SCOPE_PRIVATE},
      {"100.64.0.0/10", RELAY_SCOPE_PRIVATE}, {"fc00::/7", RELAY_SCOPE_PRIVATE},
      {"fec0::/10", RELAY_SCOPE_PRIVATE},
  };
  /* An IPv6 address with one of these prefixes ends in the IPv4 address that it leads to. */
  static const guint8 mapped[12] = {[10] = 0xFF, 0xFF};
  static const guint8 nat64[12] = {0x00, 0x64, 0xFF, 0x9B};
  const guint8 *bytes = g_inet_address_to_bytes (address);
  g_autoptr (GInetAddress) inner = NULL;

  if (g_inet_address_get_family (address) == G_SOCKET_FAMILY_IPV6 &&
      (memcmp (bytes, mapped, sizeof mapped) == 0 || memcmp (bytes, nat64, sizeof nat64) == 0))
    inner = g_inet_address_new_from_bytes (bytes + sizeof mapped, G_SOCKET_FAMILY_IPV4);

  for (gsize i = 0; i < G_N_ELEMENTS (ranges); i++) {
    g_autoptr (GInetAddressMask) mask =
        g_inet_address_mask_new_from_string (ranges[i].network, NULL);

    if (g_inet_address_mask_matches (mask, inner ? inner : address))
      return ranges[i].scope;
  }
  return RELAY_SCOPE_PUBLIC;
}
