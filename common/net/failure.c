/* The words for each way in which a connection fails. */
#include "config.h"

#include "net/failure.h"

#include "config/config-file.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

static gboolean
is_io_error (const GError *error, GIOErrorEnum code)
{
  return g_error_matches (error, G_IO_ERROR, (int) code);
}

static char *
describe_tls_failure (const GError *error)
{
  if (error->code == G_TLS_ERROR_UNAVAILABLE)
    return g_strdup (_ ("TLS is not available. Install glib-networking."));
  if (error->code == G_TLS_ERROR_CERTIFICATE_REQUIRED)
    return g_strdup (_ ("The server wants a client certificate, which Push Relay cannot give."));
  return g_strdup_printf (
      _ ("No TLS connection could be made (%s). Check that the port is meant for TLS."),
      error->message);
}

static char *
describe_proxy_failure (const GError *error, const char *proxy)
{
  if (is_io_error (error, G_IO_ERROR_PROXY_NEED_AUTH) ||
      is_io_error (error, G_IO_ERROR_PROXY_AUTH_FAILED))
    return g_strdup_printf (_ ("The proxy %s wants a valid user name and password. Give them in "
                               "the proxy settings."),
                            proxy);
  if (is_io_error (error, G_IO_ERROR_PROXY_NOT_ALLOWED))
    return g_strdup_printf (_ ("The proxy %s does not allow this host or port. Have it allowed, or "
                               "exempt the host in the proxy settings."),
                            proxy);
  if (is_io_error (error, G_IO_ERROR_PROXY_FAILED))
    return g_strdup_printf (_ ("The proxy %s could not connect to the server (%s). Check the URL, "
                               "and that the server is running."),
                            proxy, error->message);
  return g_strdup_printf (_ ("No connection could be made through the proxy %s (%s). Check the "
                             "network and the proxy settings."),
                          proxy, error->message);
}

char *
relay_reason_for_connecting (const GError *error, const char *proxy)
{
  const char *cause = error->message;

  if (error->domain == G_TLS_ERROR)
    return describe_tls_failure (error);
  if (proxy)
    return describe_proxy_failure (error, proxy);
  if (g_error_matches (error, G_RESOLVER_ERROR, G_RESOLVER_ERROR_NOT_FOUND))
    return g_strdup_printf (_ ("The host was not found (%s). Check the URL and the network."),
                            cause);
  if (error->domain == G_RESOLVER_ERROR)
    return g_strdup_printf (
        _ ("The host's name could not be looked up (%s). Check that this computer is online."),
        cause);
  if (is_io_error (error, G_IO_ERROR_CONNECTION_REFUSED))
    return g_strdup_printf (
        _ ("No connection could be made (%s). Check the port, and that the server is running."),
        cause);
  return g_strdup_printf (_ ("No connection could be made (%s). Check that this computer is "
                             "online, and whether its network needs a proxy."),
                          cause);
}

static char *
describe_unknown_issuer (const char *ca_file, const char *config_problem)
{
  g_autofree char *config = relay_config_get_path ();
  g_autofree char *name = g_filename_display_name (ca_file ? ca_file : config);

  if (config_problem)
    return g_strdup_printf (
        _ ("The server's certificate is not trusted, and the settings have a mistake: %s"),
        config_problem);
  if (ca_file)
    return g_strdup_printf (_ ("The server's certificate is not trusted: neither the system nor "
                               "the ca-file %s has its issuer. Add the issuer's to that file."),
                            name);
  return g_strdup_printf (_ ("The server's certificate is not trusted. To trust a self-signed one, "
                             "name its PEM file as ca-file under [daemon] in %s."),
                          name);
}

static char *
format_date (GDateTime *date)
{
  return date ? g_date_time_format (date, "%F") : g_strdup ("?");
}

/* The host and the dates come first, as no ca-file cures those. They are checked here because a TLS
 * library may stop at an unknown issuer. */
char *
relay_reason_for_certificate (GTlsCertificate *certificate, const char *host,
                              GTlsCertificateFlags faults, const char *ca_file,
                              const char *config_problem)
{
  g_autoptr (GSocketConnectable) identity = g_network_address_new (host, 0);
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autoptr (GDateTime) start = g_tls_certificate_get_not_valid_before (certificate);
  g_autoptr (GDateTime) end = g_tls_certificate_get_not_valid_after (certificate);
  g_autofree char *first_day = format_date (start);
  g_autofree char *last_day = format_date (end);

  faults |= g_tls_certificate_verify (certificate, identity, NULL) & G_TLS_CERTIFICATE_BAD_IDENTITY;
  if ((faults & G_TLS_CERTIFICATE_BAD_IDENTITY) && (faults & RELAY_UNTRUSTED_ISSUER))
    return g_strdup_printf (
        _ ("The server's certificate is for another host than %s, and is not trusted. Check the "
           "URL, and whether this network wants you to sign in (a captive portal)."),
        host);
  if (faults & G_TLS_CERTIFICATE_BAD_IDENTITY)
    return g_strdup_printf (_ ("The server's certificate is for another host than %s. Use the name "
                               "that it has in the URL, or get the server one for this name."),
                            host);
  if (end && g_date_time_compare (end, now) < 0)
    return g_strdup_printf (_ ("The server's certificate expired on %s. Renew it on the server, or "
                               "correct this computer's clock."),
                            last_day);
  if (start && g_date_time_compare (start, now) > 0)
    return g_strdup_printf (
        _ ("The server's certificate is not valid before %s. Check this computer's clock."),
        first_day);
  if (faults & G_TLS_CERTIFICATE_REVOKED)
    return g_strdup (_ ("The server's certificate has been revoked. The server needs a new one."));
  if (faults & RELAY_UNTRUSTED_ISSUER)
    return describe_unknown_issuer (ca_file, config_problem);
  if (faults & (G_TLS_CERTIFICATE_EXPIRED | G_TLS_CERTIFICATE_NOT_ACTIVATED))
    return g_strdup (_ ("The issuer of the server's certificate is out of date. Renew the "
                        "issuer's certificate, or correct this computer's clock."));
  return g_strdup (_ (
      "The server's certificate uses an algorithm that is not safe. The server needs a new one."));
}

char *
relay_reason_for_loss (const GError *error)
{
  /* MQTT marks its own end, so a TLS connection that is cut short is no worse than one closed. */
  if (!error || g_error_matches (error, G_TLS_ERROR, G_TLS_ERROR_EOF))
    return g_strdup (_ ("The server closed the connection."));
  return g_strdup_printf (_ ("The connection broke (%s)."), error->message);
}

gboolean
relay_http_status_is_outage (guint status)
{
  return (SOUP_STATUS_IS_SERVER_ERROR (status) && status != 511) || status == 429;
}

char *
relay_reason_for_http_status (guint status)
{
  if (status == SOUP_STATUS_BAD_GATEWAY || status == SOUP_STATUS_GATEWAY_TIMEOUT)
    return g_strdup_printf (_ ("The web server in front of the broker cannot reach it (HTTP %u). "
                               "Check that the broker is running."),
                            status);
  if (relay_http_status_is_outage (status))
    return g_strdup_printf (_ ("The server is down or busy (HTTP %u)."), status);
  if (status == 511)
    return g_strdup (_ ("This network wants you to sign in (a captive portal, HTTP 511). Open a "
                        "web page to do so."));
  if (SOUP_STATUS_IS_SUCCESSFUL (status) || SOUP_STATUS_IS_REDIRECTION (status))
    return g_strdup_printf (
        _ ("The server answered with a web page or a redirect (HTTP %u), not a WebSocket. Check "
           "the push endpoint, and whether this network wants you to sign in (a captive portal)."),
        status);
  if (status == SOUP_STATUS_BAD_REQUEST || status == 426)
    return g_strdup_printf (
        _ ("The server refused the WebSocket (HTTP %u). Check whether the port needs wss://, and "
           "that a web server in front of the broker passes on the Upgrade header."),
        status);
  if (status == SOUP_STATUS_UNAUTHORIZED || status == SOUP_STATUS_FORBIDDEN)
    return g_strdup_printf (_ ("The server denies access to the WebSocket (HTTP %u). Check the "
                               "rules of the web server or firewall in front of the broker."),
                            status);
  return g_strdup_printf (
      _ ("The server has no WebSocket there (HTTP %u). Check the push endpoint's port and path, "
         "and that a web server in front of the broker passes on the Upgrade header."),
      status);
}
