/* The words for each way in which a connection fails. */
#include "config.h"

#include "net/failure.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

static gboolean
is_from_proxy (const GError *error)
{
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PROXY_FAILED) ||
         g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PROXY_AUTH_FAILED) ||
         g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PROXY_NEED_AUTH) ||
         g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PROXY_NOT_ALLOWED);
}

char *
relay_reason_for_connecting (const GError *error)
{
  const char *cause = error->message;

  if (error->domain == G_RESOLVER_ERROR)
    return g_strdup_printf (_ ("The host was not found (%s). Check the network and the URL; a "
                               "self-hosted Appwrite needs the push endpoint wss://HOST:8084."),
                            cause);
  if (g_error_matches (error, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE))
    return g_strdup (_ ("The server's certificate is not trusted, is out of date or is for another "
                        "host. To trust a self-signed one, set ca-file in config.ini."));
  if (g_error_matches (error, G_TLS_ERROR, G_TLS_ERROR_UNAVAILABLE))
    return g_strdup (_ ("TLS is not available. Install glib-networking."));
  if (error->domain == G_TLS_ERROR)
    return g_strdup_printf (
        _ ("No TLS connection could be made (%s). Check that the port is meant for TLS."), cause);
  if (is_from_proxy (error))
    return g_strdup_printf (_ ("The proxy did not let the connection through (%s). Check the "
                               "desktop's proxy settings."),
                            cause);
  return g_strdup_printf (_ ("No connection could be made (%s). Check the network, the port, and "
                             "that the broker is running."),
                          cause);
}

char *
relay_reason_for_loss (const GError *error)
{
  /* MQTT marks its own end, so a TLS connection that is cut short is no worse than one closed. */
  if (!error || g_error_matches (error, G_TLS_ERROR, G_TLS_ERROR_EOF))
    return g_strdup (_ ("The server closed the connection."));
  return g_strdup_printf (_ ("The connection broke (%s)."), error->message);
}

char *
relay_reason_for_http_status (guint status)
{
  if (SOUP_STATUS_IS_SUCCESSFUL (status) || SOUP_STATUS_IS_REDIRECTION (status) || status == 511)
    return g_strdup_printf (
        _ ("The server answered with a web page or a redirect (HTTP %u), not a WebSocket. Check "
           "the push endpoint, and whether this network wants you to sign in (a captive portal)."),
        status);
  if (SOUP_STATUS_IS_SERVER_ERROR (status) || status == 429)
    return g_strdup_printf (_ ("The server is down or busy (HTTP %u)."), status);
  return g_strdup_printf (_ ("The server refused the WebSocket (HTTP %u). Check the push endpoint; "
                             "for a self-hosted Appwrite it is wss://HOST:8084."),
                          status);
}
