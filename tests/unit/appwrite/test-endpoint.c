/* The normal form of a broker's URL. */
#include "appwrite/endpoint.h"

#include "push-relay-error.h"

#include <string.h>

typedef char *(*Convert) (const char *text, GError **error);

static void
assert_gives (Convert convert, const char *text, const char *expected)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *url = convert (text, &error);

  g_assert_no_error (error);
  g_assert_cmpstr (url, ==, expected);
}

static void
assert_refused (Convert convert, const char *text, const char *hint)
{
  g_autoptr (GError) error = NULL;

  g_assert_cmpstr (convert (text, &error), ==, NULL);
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  g_assert_nonnull (strstr (error->message, hint));
  g_assert_null (strstr (error->message, "hunter2"));
}

static void
test_normalize (void)
{
  const char *cases[][2] = {
      {" WSS://Example.ORG:443/V1//\r\n", "wss://example.org/V1"},
      {"ws://example.org:80/", "ws://example.org"},
      {"ws://example.org:443", "ws://example.org:443"},
      {"wss://example.org:8084/a/../%7eb/?c=%2F#d", "wss://example.org:8084/~b?c=%2F"},
      {"mqtt://my_broker:1883/", "mqtt://my_broker"},
      {"mqtts://example.org:8883/v1?a", "mqtts://example.org"},
      {"mqtts://[0:0::1]:1883", "mqtts://[::1]:1883"},
      {"ws://Bücher.example/ü", "ws://xn--bcher-kva.example/%C3%BC"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    assert_gives (appwrite_push_url_normalize, cases[i][0], cases[i][1]);
    assert_gives (appwrite_push_url_normalize, cases[i][1], cases[i][1]);
  }
}

static void
test_from_endpoint (void)
{
  Convert derive = appwrite_push_url_from_endpoint;

  assert_gives (derive, "https://fra.cloud.appwrite.io/v1", "wss://push.fra.cloud.appwrite.io/v1");
  assert_gives (derive, " HTTPS://LocalHost:443/v1/\n", "wss://push.localhost/v1");
  assert_gives (derive, "http://localhost:8080", "ws://push.localhost:8080");
  assert_refused (derive, "fra.cloud.appwrite.io/v1", "https://");
  assert_refused (derive, "wss://example.org", "push endpoint");
  assert_refused (derive, "https://192.0.2.1/v1", "8084");
  assert_refused (derive, "https://[::1]/v1", "8084");
}

static void
test_refusals (void)
{
  g_autofree char *path = g_strnfill (3000, 'a');
  g_autofree char *long_url = g_strconcat ("ws://a/", path, NULL);
  const char *cases[][2] = {
      {"", "wss://"},
      {"example.org:8084", "wss://"},
      {"https://ada:hunter2@example.org", "wss://"},
      {"ws://", "valid"},
      {"ws:example.org", "valid"},
      {"ws://a:0", "valid"},
      {"ws://a:65536", "valid"},
      {"ws://a b", "valid"},
      {"ws://a..b", "valid"},
      {"ws://a/\r\nHost: b", "valid"},
      {"ws://a%0d%0ab", "valid"},
      {"ws://a/\xff", "valid"},
      {"ws://ada:hunter2/x@a", "valid"},
      {long_url, "valid"},
      {"mqtts://ada:hunter2@example.org", "password"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (appwrite_push_url_normalize, cases[i][0], cases[i][1]);
}

static void
test_refused_scheme_is_not_kept (void)
{
  assert_refused (appwrite_push_url_normalize, "never-seen://a", "wss://");
  g_assert_cmpuint (g_quark_try_string ("never-seen"), ==, 0);
}

static void
test_schemes (void)
{
  g_assert_true (appwrite_push_url_is_secure ("wss://a"));
  g_assert_true (appwrite_push_url_is_secure ("mqtts://a"));
  g_assert_false (appwrite_push_url_is_secure ("ws://a"));
  g_assert_false (appwrite_push_url_is_secure ("mqtt://a"));
  g_assert_cmpuint (appwrite_push_url_get_default_port ("wss://a"), ==, 443);
  g_assert_cmpuint (appwrite_push_url_get_default_port ("mqtts://a"), ==, 8883);
}

static void
test_other_forms (void)
{
  g_autofree char *dialled = appwrite_push_url_keep_slash (" WS://Host:80/push/?a ", NULL);
  g_autofree char *api = appwrite_endpoint_normalize ("HTTPS://127.0.0.1:443/v1/?a#b\n", NULL);

  g_assert_cmpstr (dialled, ==, "ws://host/push/?a");
  g_assert_cmpstr (api, ==, "https://127.0.0.1/v1");
  g_assert_null (appwrite_endpoint_normalize ("wss://host/v1", NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/endpoint/normalize", test_normalize);
  g_test_add_func ("/endpoint/from-endpoint", test_from_endpoint);
  g_test_add_func ("/endpoint/refusals", test_refusals);
  g_test_add_func ("/endpoint/refused-scheme-is-not-kept", test_refused_scheme_is_not_kept);
  g_test_add_func ("/endpoint/schemes", test_schemes);
  g_test_add_func ("/endpoint/other-forms", test_other_forms);
  return g_test_run ();
}
