/* The proxy that this process would use. */
#pragma once

#include <gio/gio.h>

/* The scheme, host and port of an http, https, ws, wss, mqtt or mqtts URL, as the proxy settings
 * know them. NULL for any other text. */
GSocketConnectable *relay_proxy_address_for_url (const char *url);

/* Gives the proxy for `address` as SCHEME://HOST:PORT, without its password, or NULL for none. */
void relay_proxy_look_up_async (GSocketConnectable *address, GAsyncReadyCallback callback,
                                gpointer user_data);
char *relay_proxy_look_up_finish (GAsyncResult *result);
