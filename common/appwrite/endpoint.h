/* Where the broker is. Errors are PUSH_RELAY_ERROR, and never repeat a password found in a URL. */
#pragma once

#include <glib.h>

/* The normal form of a ws, wss, mqtt or mqtts URL as somebody pasted it. */
char *appwrite_push_url_normalize (const char *text, GError **error);

/* Likewise, but a slash at the end of the path stays: a proxy may route on it. */
char *appwrite_push_url_keep_slash (const char *text, GError **error);

/* The normal form of an http or https API endpoint, to which a route's path can be appended. */
char *appwrite_endpoint_normalize (const char *text, GError **error);

/* The normal form of the push URL that the SDKs derive from an http or https API endpoint. */
char *appwrite_push_url_from_endpoint (const char *text, GError **error);

/* Whether a normalised push URL uses TLS. */
gboolean appwrite_push_url_is_secure (const char *url);

/* The port of a normalised push URL that names none. */
guint16 appwrite_push_url_get_default_port (const char *url);
