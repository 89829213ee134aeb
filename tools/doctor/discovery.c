/* The addresses at which an Appwrite server usually has its broker. */
#include "tools/doctor/discovery.h"

#include "appwrite/endpoint.h"

#include <string.h>

#define DERIVED_PREFIX "push."
#define WEBSOCKET_PORT 8084
#define MQTT_PORT 8883

static gboolean
is_cloud (const char *host)
{
  return g_str_has_suffix (host, ".appwrite.io");
}

static char *
join_url (const char *scheme, const char *host, int port)
{
  g_autofree char *url = g_uri_join (G_URI_FLAGS_ENCODED, scheme, NULL, host, port, "", NULL, NULL);

  return appwrite_push_url_normalize (url, NULL);
}

static void
add_url (GPtrArray *urls, char *url)
{
  if (url != NULL)
    g_ptr_array_add (urls, url);
}

GStrv
doctor_list_broker_urls (const char *endpoint)
{
  g_autofree char *pasted = g_strstrip (g_ascii_strdown (endpoint, -1));
  g_autoptr (GUri) uri = g_uri_parse (pasted, G_URI_FLAGS_ENCODED, NULL);
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;
  GPtrArray *urls = g_ptr_array_new ();

  add_url (urls, appwrite_push_url_from_endpoint (endpoint, NULL));
  if (host != NULL && g_str_has_prefix (pasted, "http") && !is_cloud (host) &&
      (urls->len > 0 || g_hostname_is_ip_address (host))) {
    g_autofree char *push_host = g_strconcat (DERIVED_PREFIX, host, NULL);

    add_url (urls, join_url ("wss", host, WEBSOCKET_PORT));
    add_url (urls, join_url ("mqtts", host, MQTT_PORT));
    if (!g_hostname_is_ip_address (host))
      add_url (urls, join_url ("mqtts", push_host, MQTT_PORT));
  }
  g_ptr_array_add (urls, NULL);
  return (GStrv) g_ptr_array_free (urls, FALSE);
}

char *
doctor_guess_self_hosted_url (const char *url)
{
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;

  if (host == NULL || is_cloud (host) || !g_str_has_prefix (host, DERIVED_PREFIX) ||
      !g_str_has_suffix (g_uri_get_path (uri), "/v1") || g_uri_get_port (uri) == WEBSOCKET_PORT)
    return NULL;
  return g_uri_join (G_URI_FLAGS_ENCODED, "wss", NULL, host + strlen (DERIVED_PREFIX),
                     WEBSOCKET_PORT, "", NULL, NULL);
}
