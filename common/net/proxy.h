/* Where a connection really goes: through which proxy, and to how private an address. */
#pragma once

#include <gio/gio.h>

/* The scheme, host and port of an http, https, ws, wss, mqtt or mqtts URL, as the proxy settings
 * know them. NULL for any other text. */
GSocketConnectable *relay_proxy_address_for_url (const char *url);

/* Gives the proxy for `address` as SCHEME://HOST:PORT, without its password, or NULL for none. */
void relay_proxy_look_up_async (GSocketConnectable *address, GAsyncReadyCallback callback,
                                gpointer user_data);
char *relay_proxy_look_up_finish (GAsyncResult *result);

/* From the most private. */
typedef enum {
  RELAY_SCOPE_LOOPBACK,
  RELAY_SCOPE_LINK_LOCAL,
  RELAY_SCOPE_PRIVATE, /* RFC 1918, 100.64/10 and fc00::/7 */
  RELAY_SCOPE_PUBLIC,
} RelayScope;

RelayScope relay_address_get_scope (GInetAddress *address);
