/* Finds where a broker may be, and how far a connection to it gets. */
#include "config.h"

#include "tools/doctor/probe.h"

#include "appwrite/endpoint.h"
#include "net/proxy.h"

#include <glib/gi18n-lib.h>

#define TIMEOUT_SECONDS 10
#define DERIVED_PREFIX "push."
#define WEBSOCKET_PORT 8084
#define MQTT_PORT 8883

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
  return G_SOURCE_REMOVE;
}

char *
doctor_probe_connect (RelayConnector *connector, const char *url, GCancellable *cancellable)
{
  static const RelayTransportEvents events = {on_opened, on_received, on_lost};
  GMainContext *context = g_main_context_get_thread_default ();
  g_autoptr (GSource) timeout = g_timeout_source_new_seconds (TIMEOUT_SECONDS);
  g_autoptr (GSource) cancelled = g_cancellable_source_new (cancellable);
  Attempt attempt = {0};
  RelayTransport *transport = connector->connect (connector, url, &events, &attempt);

  /* A child source makes its parent ready, so cancelling is an early time-out. */
  g_source_set_dummy_callback (cancelled);
  g_source_add_child_source (timeout, cancelled);
  g_source_set_callback (timeout, on_timeout, &attempt, NULL);
  g_source_attach (timeout, context);
  while (!attempt.done)
    g_main_context_iteration (context, TRUE);
  g_source_destroy (timeout);
  transport->close (transport);
  return attempt.reason;
}

gboolean
doctor_probe_has_step (const char *url, DoctorStep step)
{
  if (step == DOCTOR_STEP_TLS)
    return appwrite_push_url_is_secure (url);
  return step != DOCTOR_STEP_UPGRADE || g_str_has_prefix (url, "ws");
}

static GSocketConnection *
connect_directly (const char *url, GCancellable *cancellable, GError **error)
{
  g_autoptr (GSocketClient) client = g_socket_client_new ();

  g_socket_client_set_enable_proxy (client, FALSE);
  g_socket_client_set_timeout (client, TIMEOUT_SECONDS);
  return g_socket_client_connect_to_uri (client, url, appwrite_push_url_get_default_port (url),
                                         cancellable, error);
}

/* mqtts has no handshake of its own, so it opens once TLS is up. */
static gboolean
accepts_tls (RelayConnector *connector, const char *url, GCancellable *cancellable)
{
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  int port =
      g_uri_get_port (uri) > 0 ? g_uri_get_port (uri) : appwrite_push_url_get_default_port (url);
  g_autofree char *tls_only =
      g_uri_join (G_URI_FLAGS_ENCODED, "mqtts", NULL, g_uri_get_host (uri), port, "", NULL, NULL);
  g_autofree char *reason = doctor_probe_connect (connector, tls_only, cancellable);

  return reason == NULL;
}

DoctorStep
doctor_probe_find_failure (RelayConnector *connector, const char *url, GCancellable *cancellable)
{
  gboolean secure = doctor_probe_has_step (url, DOCTOR_STEP_TLS);
  g_autoptr (GError) error = NULL;
  GSocketConnection *connection = connect_directly (url, cancellable, &error);

  if (connection == NULL)
    return error->domain == G_RESOLVER_ERROR ? DOCTOR_STEP_DNS : DOCTOR_STEP_TCP;
  g_object_unref (connection);

  if (!doctor_probe_has_step (url, DOCTOR_STEP_UPGRADE))
    return secure ? DOCTOR_STEP_TLS : DOCTOR_STEP_TCP;
  return secure && !accepts_tls (connector, url, cancellable) ? DOCTOR_STEP_TLS
                                                              : DOCTOR_STEP_UPGRADE;
}

static void
on_proxy_found (GObject *source, GAsyncResult *result, gpointer proxy)
{
  char *found = relay_proxy_look_up_finish (result);

  *(char **) proxy = found != NULL ? found : g_strdup ("");
}

char *
doctor_probe_find_proxy (const char *url)
{
  g_autoptr (GSocketConnectable) address = relay_proxy_address_for_url (url);
  char *proxy = NULL;

  if (address == NULL)
    return g_strdup ("");
  relay_proxy_look_up_async (address, on_proxy_found, (gpointer) &proxy);
  while (proxy == NULL)
    g_main_context_iteration (g_main_context_get_thread_default (), TRUE);
  return proxy;
}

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
doctor_advise_self_hosted (const char *url)
{
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;
  g_autofree char *likely = NULL;

  if (host == NULL || is_cloud (host) || !g_str_has_prefix (host, DERIVED_PREFIX) ||
      !g_str_has_suffix (g_uri_get_path (uri), "/v1") || g_uri_get_port (uri) == WEBSOCKET_PORT)
    return NULL;
  likely = join_url ("wss", host + strlen (DERIVED_PREFIX), WEBSOCKET_PORT);
  return g_strdup_printf (_ ("For a self-hosted Appwrite, sign in with --push-endpoint %s."),
                          likely);
}
