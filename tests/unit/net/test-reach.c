/* Getting to a server: names, certificates and proxies. */
#include "net-rig.h"

#include "net/trust.h"

#include <string.h>

/* A resolver that knows no name, so that nothing leaves the machine. */
typedef GResolver Nowhere;
typedef GResolverClass NowhereClass;
GType nowhere_get_type (void);
G_DEFINE_TYPE (Nowhere, nowhere, G_TYPE_RESOLVER)

static void
nowhere_look_up (GResolver *self, const char *name, GResolverNameLookupFlags flags,
                 GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  g_task_report_new_error (self, callback, user_data, NULL, G_RESOLVER_ERROR,
                           G_RESOLVER_ERROR_NOT_FOUND, "No %s here", name);
}

static GList *
nowhere_finish (GResolver *self, GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

static void
nowhere_class_init (NowhereClass *class)
{
  class->lookup_by_name_with_flags_async = nowhere_look_up;
  class->lookup_by_name_with_flags_finish = nowhere_finish;
}

static void
nowhere_init (Nowhere *self)
{
}

static gboolean
settings_are_supported (GProxyResolver *self)
{
  return TRUE;
}

static void
settings_fill_interface (GProxyResolverInterface *iface)
{
  iface->is_supported = settings_are_supported;
}

/* A GSimpleProxyResolver that can stand for the desktop's proxy settings. */
typedef GSimpleProxyResolver Settings;
typedef GSimpleProxyResolverClass SettingsClass;
GType settings_get_type (void);
G_DEFINE_TYPE_WITH_CODE (Settings, settings, G_TYPE_SIMPLE_PROXY_RESOLVER,
                         G_IMPLEMENT_INTERFACE (G_TYPE_PROXY_RESOLVER, settings_fill_interface))

static void
settings_class_init (SettingsClass *class)
{
}

static void
settings_init (Settings *self)
{
}

static void
install_proxy_settings (void)
{
  g_io_extension_point_register (G_PROXY_RESOLVER_EXTENSION_POINT_NAME);
  g_io_extension_point_implement (G_PROXY_RESOLVER_EXTENSION_POINT_NAME, settings_get_type (),
                                  "test", 0);
  g_setenv ("GIO_USE_PROXY_RESOLVER", "test", TRUE);
}

static void
test_unknown_host (void)
{
  g_autoptr (Rig) rig = rig_new ("wss");

  rig_dial (rig, "push.broker.invalid", "");
  rig_assert_lost (rig, "wss://HOST:8084");
  rig_assert_lost (rig, "No push.broker.invalid here");
}

static void
test_refused (void)
{
  g_autoptr (Rig) rig = rig_new ("ws");
  g_autoptr (GSocket) deaf = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_autoptr (GSocketAddress) loopback = g_inet_socket_address_new_from_string ("127.0.0.1", 0);

  g_assert_true (g_socket_bind (deaf, loopback, FALSE, NULL));
  g_autoptr (GSocketAddress) bound = g_socket_get_local_address (deaf, NULL);
  rig->port = g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));
  rig_dial (rig, NULL, "");
  rig_assert_lost (rig, "refused");
}

static void
test_port_without_tls (void)
{
  g_autoptr (Rig) rig = rig_new ("wss");

  rig_dial (rig, NULL, "");
  rig_accept (rig);
  rig_write_text (rig, "HTTP/1.1 400 Bad Request\r\n\r\n");
  rig_assert_lost (rig, "meant for TLS");
}

static void
assert_untrusted (const char *scheme, Certificate *served, const char *ca_file)
{
  g_autoptr (Rig) rig = rig_new (scheme);

  rig_trust (rig, ca_file);
  rig_dial (rig, NULL, "");
  rig_accept (rig);
  rig_start_tls (rig, served);
  rig_assert_lost (rig, "certificate");
  rig_assert_lost (rig, "ca-file");
  g_assert_false (rig->opened);
}

static void
test_bad_certificates (gconstpointer scheme)
{
  g_autoptr (Certificate) right = certificate_new ("IP:127.0.0.1", 1);
  g_autoptr (Certificate) other_key = certificate_new ("IP:127.0.0.1", 1);
  g_autoptr (Certificate) other_host = certificate_new ("DNS:other.invalid", 1);
  g_autoptr (Certificate) expired = certificate_new ("IP:127.0.0.1", -1);

  assert_untrusted (scheme, right, NULL);
  assert_untrusted (scheme, right, other_key->file);
  assert_untrusted (scheme, other_host, other_host->file);
  assert_untrusted (scheme, expired, expired->file);
}

static void
test_system_trust_stays (void)
{
  g_autoptr (Certificate) extra = certificate_new ("DNS:other.invalid", 1);
  g_autoptr (Rig) rig = rig_new ("wss");
  g_autoptr (GTlsDatabase) system = g_tls_file_database_new (rig->certificate->file, NULL);

  g_tls_backend_set_default_database (g_tls_backend_get_default (), system);
  rig_trust (rig, extra->file);
  rig_dial (rig, NULL, "");
  rig_accept (rig);
  rig_open (rig);
  g_tls_backend_set_default_database (g_tls_backend_get_default (), NULL);
}

static void
test_bad_ca_file (void)
{
  g_autoptr (Certificate) spoilt = certificate_new ("IP:127.0.0.1", 1);
  g_autofree char *missing = g_strconcat (spoilt->file, ".missing", NULL);
  const char *contents[] = {"", "Not PEM", "-----BEGIN CERTIFICATE-----\n!\n", NULL};

  for (gsize i = 0; i < G_N_ELEMENTS (contents); i++) {
    const char *file = contents[i] ? spoilt->file : missing;
    g_autoptr (GError) error = NULL;

    if (contents[i])
      g_file_set_contents (file, contents[i], -1, NULL);
    g_assert_null (relay_net_connector_new (file, &error));
    g_assert_nonnull (strstr (error->message, file));
  }
}

static void
on_sent (GObject *session, GAsyncResult *result, gpointer done)
{
  g_autoptr (GBytes) body =
      soup_session_send_and_read_finish (SOUP_SESSION (session), result, NULL);

  *(gboolean *) done = TRUE;
}

static guint
get_status_from (Certificate *served)
{
  g_autoptr (Rig) rig = rig_new ("wss");
  g_autoptr (RelayTrust) trust = relay_trust_new (served->file, NULL);
  g_autoptr (SoupSession) session = soup_session_new ();
  g_autofree char *url = g_strdup_printf ("https://127.0.0.1:%u/", rig->port);
  g_autoptr (SoupMessage) message = soup_message_new (SOUP_METHOD_GET, url);
  gboolean done = FALSE;

  relay_trust_apply_to_message (trust, message);
  soup_session_send_and_read_async (session, message, G_PRIORITY_DEFAULT, NULL, on_sent, &done);
  rig_accept (rig);
  if (rig_start_tls (rig, served))
    rig_write_text (rig, "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
  RUN_UNTIL (done);
  return soup_message_get_status (message);
}

static void
test_trust_for_http (void)
{
  g_autoptr (Certificate) right = certificate_new ("IP:127.0.0.1", 1);
  g_autoptr (Certificate) other_host = certificate_new ("DNS:other.invalid", 1);

  g_assert_cmpuint (get_status_from (right), ==, SOUP_STATUS_NO_CONTENT);
  g_assert_cmpuint (get_status_from (other_host), ==, SOUP_STATUS_NONE);
}

/* The rig's server is the proxy for `scheme`, and then the broker behind it. */
static void
dial_through_proxy (Rig *rig, const char *scheme, const char *expected)
{
  GSimpleProxyResolver *settings = G_SIMPLE_PROXY_RESOLVER (g_proxy_resolver_get_default ());
  g_autofree char *proxy = g_strdup_printf ("http://127.0.0.1:%u", rig->port);

  g_simple_proxy_resolver_set_uri_proxy (settings, scheme, proxy);
  rig_dial (rig, "broker.invalid", "");
  rig_accept (rig);
  g_simple_proxy_resolver_set_uri_proxy (settings, scheme, "direct://");

  g_autofree char *request = rig_read_headers (rig);
  g_assert_true (g_str_has_prefix (request, expected));
}

static void
test_proxy (void)
{
  const char *cases[][3] = {
      {"ws", "http", "CONNECT broker.invalid:80 "},
      {"wss", "https", "CONNECT broker.invalid:443 "},
      {"mqtts", "mqtts", "CONNECT broker.invalid:8883 "},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new (cases[i][0]);

    certificate_free (rig->certificate);
    rig->certificate = certificate_new ("DNS:broker.invalid", 1);
    rig_trust (rig, rig->certificate->file);
    dial_through_proxy (rig, cases[i][1], cases[i][2]);
    rig_write_text (rig, "HTTP/1.1 200 OK\r\n\r\n");
    rig_open (rig);
    rig_send (rig, "through", 7);
    rig_assert_payload (rig, "through", 7);
  }
}

static void
test_proxy_refuses (void)
{
  g_autoptr (Rig) rig = rig_new ("wss");

  dial_through_proxy (rig, "https", "CONNECT ");
  rig_write_text (rig, "HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  rig_assert_lost (rig, "proxy settings");
}

int
main (int argc, char **argv)
{
  install_proxy_settings ();
  g_test_init (&argc, &argv, NULL);

  g_autoptr (GResolver) nowhere = g_object_new (nowhere_get_type (), NULL);
  g_resolver_set_default (nowhere);

  g_test_add_func ("/reach/unknown-host", test_unknown_host);
  g_test_add_func ("/reach/refused", test_refused);
  g_test_add_func ("/reach/port-without-tls", test_port_without_tls);
  g_test_add_data_func ("/reach/bad-certificates/wss", "wss", test_bad_certificates);
  g_test_add_data_func ("/reach/bad-certificates/mqtts", "mqtts", test_bad_certificates);
  g_test_add_func ("/reach/system-trust-stays", test_system_trust_stays);
  g_test_add_func ("/reach/bad-ca-file", test_bad_ca_file);
  g_test_add_func ("/reach/trust-for-http", test_trust_for_http);
  g_test_add_func ("/reach/proxy", test_proxy);
  g_test_add_func ("/reach/proxy-refuses", test_proxy_refuses);
  return g_test_run ();
}
