/* Finds how far a connection to a broker gets. */
#include "config.h"

#include "probe.h"

#include "appwrite/endpoint.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

#define TIMEOUT_SECONDS 10

typedef struct {
  gboolean done;
  char *reason; /* (owned) (nullable): why it failed */
} Attempt;

static void
on_lost (const char *reason, gpointer user_data)
{
  Attempt *attempt = user_data;

  if (!attempt->done)
    attempt->reason = g_strdup (reason);
  attempt->done = TRUE;
}

static void
on_opened (gpointer attempt)
{
  on_lost (NULL, attempt);
}

static void
on_received (const guint8 *data, gsize length, gpointer user_data)
{
}

static gboolean
on_timeout (gpointer attempt)
{
  on_lost (_ ("The server did not answer in time. Check the port, and any firewall on the way."),
           attempt);
  return G_SOURCE_CONTINUE;
}

/* Returns why it did not open, or NULL. */
static char *
try_to_open (RelayConnector *connector, const char *url)
{
  static const RelayTransportEvents events = {on_opened, on_received, on_lost};
  Attempt attempt = {0};
  RelayTransport *transport = connector->connect (connector, url, &events, &attempt);
  guint timeout = g_timeout_add_seconds (TIMEOUT_SECONDS, on_timeout, &attempt);

  while (!attempt.done)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timeout);
  transport->close (transport);
  return attempt.reason;
}

/* The MQTT schemes have no handshake of their own: they open once TCP, or TLS, is up. */
static gboolean
opens_as (RelayConnector *connector, const char *scheme, const char *host, int port)
{
  g_autofree char *url = g_uri_join (G_URI_FLAGS_ENCODED, scheme, NULL, host, port, "", NULL, NULL);
  g_autofree char *reason = try_to_open (connector, url);

  return reason == NULL;
}

static gboolean
resolves (const char *host)
{
  g_autoptr (GResolver) resolver = g_resolver_get_default ();
  g_autolist (GInetAddress) addresses = g_resolver_lookup_by_name (resolver, host, NULL, NULL);

  return addresses != NULL;
}

gboolean
cli_probe_has_step (const char *url, CliStep step)
{
  if (step == CLI_STEP_TLS)
    return appwrite_push_url_is_secure (url);
  return step != CLI_STEP_UPGRADE || g_str_has_prefix (url, "ws");
}

/* The whole way first, just as the daemon goes it: behind a proxy, that can work although the
 * single steps do not. */
CliStep
cli_probe (RelayConnector *connector, const char *url, char **reason)
{
  g_autoptr (GUri) uri = NULL;
  const char *host;
  int port;

  *reason = try_to_open (connector, url);
  if (*reason == NULL)
    return CLI_STEP_DONE;

  uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  host = g_uri_get_host (uri);
  port = g_uri_get_port (uri) > 0 ? g_uri_get_port (uri) : appwrite_push_url_get_default_port (url);
  if (!resolves (host))
    return CLI_STEP_DNS;
  if (!opens_as (connector, "mqtt", host, port))
    return CLI_STEP_TCP;
  if (!cli_probe_has_step (url, CLI_STEP_UPGRADE))
    return cli_probe_has_step (url, CLI_STEP_TLS) ? CLI_STEP_TLS : CLI_STEP_TCP;
  if (cli_probe_has_step (url, CLI_STEP_TLS) && !opens_as (connector, "mqtts", host, port))
    return CLI_STEP_TLS;
  return CLI_STEP_UPGRADE;
}
