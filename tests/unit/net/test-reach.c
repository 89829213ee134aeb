/* Getting to a server: names, certificates and proxies. */
#include "net-rig.h"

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
  rig_assert_lost (rig, "Check the URL");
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
assert_untrusted (const char *scheme, Certificate *served, const char *ca_file, const char *cure)
{
  g_autoptr (Rig) rig = rig_new (scheme);

  rig_trust (rig, ca_file);
  rig_dial (rig, NULL, "");
  rig_accept (rig);
  rig_start_tls (rig, served);
  rig_assert_lost (rig, cure);
  g_assert_true ((strstr (rig->reason, "ca-file") != NULL) == (strstr (cure, "ca-file") != NULL));
  g_assert_false (rig->opened);
}

static void
test_bad_certificates (gconstpointer scheme)
{
  g_autoptr (Certificate) right = certificate_new ("IP:127.0.0.1", 1);
  g_autoptr (Certificate) other_key = certificate_new ("IP:127.0.0.1", 1);
  g_autoptr (Certificate) other_host = certificate_new ("DNS:other.invalid", 1);
  g_autoptr (Certificate) expired = certificate_new ("IP:127.0.0.1", -1);

  assert_untrusted (scheme, right, NULL, "as ca-file under [daemon]");
  assert_untrusted (scheme, right, other_key->file, "neither the system nor the ca-file");
  assert_untrusted (scheme, other_host, other_host->file, "another host than 127.0.0.1. Use");
  assert_untrusted (scheme, other_host, NULL, "captive portal");
  assert_untrusted (scheme, expired, expired->file, "expired on");
  assert_untrusted (scheme, expired, NULL, "expired on");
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
unset_proxy (gpointer scheme)
{
  g_simple_proxy_resolver_set_uri_proxy (G_SIMPLE_PROXY_RESOLVER (g_proxy_resolver_get_default ()),
                                         scheme, "direct://");
}

/* The rig's server is the proxy for `scheme`, and then the broker behind it. */
static void
dial_through_proxy (Rig *rig, const char *scheme, const char *expected)
{
  GSimpleProxyResolver *settings = G_SIMPLE_PROXY_RESOLVER (g_proxy_resolver_get_default ());
  g_autofree char *proxy = g_strdup_printf ("http://127.0.0.1:%u", rig->port);

  g_simple_proxy_resolver_set_uri_proxy (settings, scheme, proxy);
  g_test_queue_destroy (unset_proxy, (gpointer) scheme);
  rig_dial (rig, "broker.invalid", "");
  rig_accept (rig);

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
keep_status (const RelayHttpReply *reply, gpointer status)
{
  *(int *) status = (int) reply->status;
}

/* The proxy is on loopback, where the request itself may not go. */
static void
test_no_address_is_checked_through_a_proxy (void)
{
  GSimpleProxyResolver *settings = G_SIMPLE_PROXY_RESOLVER (g_proxy_resolver_get_default ());
  g_autoptr (Rig) rig = rig_new ("http");
  g_autofree char *proxy = g_strdup_printf ("http://127.0.0.1:%u", rig->port);
  RelayHttpRequest request = {"GET", "http://image.invalid/", .broker_url = "wss://broker.invalid"};
  int status = -1;

  g_simple_proxy_resolver_set_uri_proxy (settings, "http", proxy);
  g_test_queue_destroy (unset_proxy, (gpointer) "http");
  rig->connector->request (rig->connector, &request, keep_status, &status);
  rig_accept (rig);
  g_free (rig_read_headers (rig));
  rig_write_text (rig, "HTTP/1.1 204 OK\r\n\r\n");
  RUN_UNTIL (status >= 0);
  g_assert_cmpint (status, ==, 204);
}

static void
expect_refusal (const RelayHttpReply *reply, gpointer refused)
{
  g_assert_nonnull (strstr (reply->failure, "more private"));
  *(gboolean *) refused = TRUE;
}

/* That it was reached through loopback says nothing of where it is. */
static void
test_broker_behind_a_proxy_counts_as_public (void)
{
  g_autoptr (Rig) rig = rig_new ("mqtt");
  g_autofree char *url = g_strdup_printf ("http://127.0.0.1:%u/", rig->port);
  RelayHttpRequest request = {"GET", url, .broker_url = "mqtt://broker.invalid"};
  gboolean refused = FALSE;

  dial_through_proxy (rig, "mqtt", "CONNECT ");
  rig_write_text (rig, "HTTP/1.1 200 OK\r\n\r\n");
  rig_open (rig);
  rig->connector->request (rig->connector, &request, expect_refusal, &refused);
  RUN_UNTIL (refused);
}

static void
test_proxy_refuses (void)
{
  const char *cases[][2] = {
      {"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n", "user name and password"},
      {"HTTP/1.1 403 Forbidden\r\n\r\n", "does not allow this host or port"},
      {"HTTP/1.1 502 Bad Gateway\r\n\r\n", "could not connect to the server"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("wss");

    dial_through_proxy (rig, "https", "CONNECT ");
    rig_write_text (rig, cases[i][0]);
    rig_assert_lost (rig, cases[i][1]);
    rig_assert_lost (rig, "proxy http://127.0.0.1:");
  }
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
  g_test_add_func ("/reach/bad-ca-file", test_bad_ca_file);
  g_test_add_func ("/reach/proxy", test_proxy);
  g_test_add_func ("/reach/proxy-refuses", test_proxy_refuses);
  g_test_add_func ("/reach/no-address-is-checked-through-a-proxy",
                   test_no_address_is_checked_through_a_proxy);
  g_test_add_func ("/reach/broker-behind-a-proxy-counts-as-public",
                   test_broker_behind_a_proxy_counts_as_public);
  return g_test_run ();
}
