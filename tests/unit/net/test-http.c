/* The HTTP client, against a server that the test plays byte by byte. */
#include "net-rig.h"

#include "net/proxy.h"
#include "net/trust-store.h"

#include <string.h>

typedef struct {
  int calls;
  guint status;
  char *failure;
  char *body;
  char *reset;
  int cookies;
} Outcome;

static void
outcome_clear (Outcome *self)
{
  g_free (self->failure);
  g_free (self->body);
  g_free (self->reset);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outcome, outcome_clear)

static void
on_reply (const RelayHttpReply *reply, gpointer user_data)
{
  Outcome *self = user_data;

  g_assert_cmpint (++self->calls, ==, 1);
  g_assert_true ((reply->status == 0) == (reply->failure != NULL));
  g_assert_cmpuint (strlen (reply->body), ==, reply->body_length);
  self->status = reply->status;
  self->failure = g_strdup (reply->failure);
  self->body = g_strdup (reply->body);
  self->reset = g_strdup (relay_http_reply_get_header (reply, "x-ratelimit-reset"));
  for (const char *const *at = reply->headers; at && *at; at += 2)
    self->cookies += g_str_equal (*at, "Set-Cookie");
}

/* The rig's server is the default URL. */
static RelayHttpCall *
start (Rig *rig, RelayHttpRequest request, Outcome *outcome)
{
  g_autofree char *url = g_strdup_printf ("%s://127.0.0.1:%u/v1/a?b", rig->scheme, rig->port);
  RelayHttpCall *call = NULL;

  request.method = request.method ? request.method : "GET";
  request.url = request.url ? request.url : url;
  call = rig->connector->request (rig->connector, &request, on_reply, outcome);
  g_assert_cmpint (outcome->calls, ==, 0);
  return call;
}

static void
assert_fails (Outcome *outcome, const char *words)
{
  RUN_UNTIL (outcome->calls > 0);
  g_assert_cmpuint (outcome->status, ==, 0);
  g_assert_cmpstr (strstr (outcome->failure, words) ? words : outcome->failure, ==, words);
}

static void
test_exchange (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new (scheme);
  g_auto (Outcome) outcome = {0};
  const char *const headers[] = {"X-Appwrite-Project", "shop", NULL};

  start (rig, (RelayHttpRequest){.method = "PUT", .headers = headers, .body = "{}"}, &outcome);
  rig_accept (rig);
  if (g_str_equal (scheme, "https"))
    g_assert_true (rig_start_tls (rig, rig->certificate));
  g_autofree char *request = rig_read_headers (rig);
  g_assert_true (g_str_has_prefix (request, "PUT /v1/a?b HTTP/1.1\r\n"));
  g_assert_nonnull (strstr (request, "\r\nX-Appwrite-Project: shop\r\n"));
  g_assert_nonnull (strstr (request, "\r\nContent-Type: application/json\r\n"));
  rig_assert_payload (rig, "{}", 2);

  rig_write_text (rig, "HTTP/1.1 429 Slow\r\nX-RateLimit-Reset: 17\r\nSet-Cookie: a=1\r\n"
                       "Set-Cookie: b=2\r\nContent-Length: 4\r\n\r\nwait");
  RUN_UNTIL (outcome.calls > 0);
  g_assert_cmpuint (outcome.status, ==, 429);
  g_assert_cmpstr (outcome.body, ==, "wait");
  g_assert_cmpstr (outcome.reset, ==, "17");
  g_assert_cmpint (outcome.cookies, ==, 2);
  rig_assert_end_of_stream (rig);
  RUN_UNTIL (!relay_trust_store_is_held ());
}

static void
test_repeatable_requests_share_a_connection (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new (scheme);

  for (int i = 0; i < 3; i++) {
    g_auto (Outcome) outcome = {0};

    start (rig, (RelayHttpRequest){.method = "POST", .body = "{}", .repeatable = TRUE}, &outcome);
    if (i == 0)
      rig_accept (rig);
    if (i == 0 && g_str_equal (scheme, "https"))
      g_assert_true (rig_start_tls (rig, rig->certificate));
    g_free (rig_read_headers (rig));
    rig_assert_payload (rig, "{}", 2);
    rig_write_text (rig, "HTTP/1.1 201 Created\r\nContent-Length: 2\r\n\r\nok");
    RUN_UNTIL (outcome.calls > 0);
    g_assert_cmpstr (outcome.body, ==, "ok");
  }
  rig_assert_end_of_stream (rig);
  RUN_UNTIL (!relay_trust_store_is_held ());
}

/* Only sorts them: none is dialled. */
static void
test_scopes (void)
{
  static const char *const addresses[] = {
      [RELAY_SCOPE_LOOPBACK] = "127.0.0.1 127.255.0.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1",
      [RELAY_SCOPE_LINK_LOCAL] = "169.254.7.7 fe80::1 ::ffff:169.254.7.7",
      [RELAY_SCOPE_PRIVATE] =
          "10.1.2.3 172.16.0.1 172.31.255.255 192.168.0.1 100.64.0.1 100.127.0.1 "
          "fc00::1 fdff::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1",
      [RELAY_SCOPE_PUBLIC] = "192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 64:ff9b::192.0.2.1",
  };

  for (RelayScope scope = 0; scope < G_N_ELEMENTS (addresses); scope++) {
    g_auto (GStrv) texts = g_strsplit (addresses[scope], " ", -1);

    for (char **text = texts; *text; text++) {
      g_autoptr (GInetAddress) address = g_inet_address_new_from_string (*text);

      g_assert_cmpint (relay_address_get_scope (address), ==, scope);
    }
  }
}

/* No broker here is dialled but the rig's own. */
static void
test_no_address_more_private_than_the_broker (void)
{
  const char *brokers[] = {"wss://192.0.2.1", "mqtt://10.0.0.1", "ws://localhost", "bad"};
  const char *hosts[] = {"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"};
  g_autoptr (Rig) rig = rig_new ("http");
  g_auto (Outcome) allowed = {0};
  g_autofree char *request = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (brokers); i++) {
    g_autofree char *url =
        g_strdup_printf ("http://%s:%u/", hosts[i % G_N_ELEMENTS (hosts)], rig->port);
    g_auto (Outcome) outcome = {0};

    start (rig, (RelayHttpRequest){.url = url, .broker_url = brokers[i]}, &outcome);
    RUN_UNTIL (outcome.calls > 0);
    g_assert_cmpuint (outcome.status, ==, 0);
    /* A machine may have IPv6 switched off. */
    g_assert_true (strchr (url, '[') || strstr (outcome.failure, "more private"));
  }

  /* This is the first connection that the server sees. */
  start (rig, (RelayHttpRequest){.broker_url = "ws://127.0.0.1"}, &allowed);
  rig_accept (rig);
  request = rig_read_headers (rig);
  g_assert_true (g_str_has_prefix (request, "GET /v1/a?b "));
  rig_write_text (rig, "HTTP/1.1 204 OK\r\n\r\n");
  RUN_UNTIL (allowed.calls > 0);
}

static void
test_broker_counts_by_the_address_reached (void)
{
  g_autoptr (Rig) rig = rig_new ("mqtt");
  g_autofree char *host = g_strdup_printf ("localhost:%u", rig->port);
  g_autofree char *url = g_strdup_printf ("http://127.0.0.1:%u/", rig->port);
  g_auto (Outcome) outcome = {0};

  rig_dial (rig, host, "");
  rig_accept (rig);
  rig_open (rig);
  rig_close (rig);
  rig_hang_up (rig);

  start (rig, (RelayHttpRequest){.url = url, .broker_url = "mqtt://localhost"}, &outcome);
  rig_accept (rig);
  g_free (rig_read_headers (rig));
  rig_write_text (rig, "HTTP/1.1 204 OK\r\n\r\n");
  RUN_UNTIL (outcome.calls > 0);
  g_assert_cmpuint (outcome.status, ==, 204);
}

static void
test_redirects_and_challenges_are_replies (void)
{
  const guint statuses[] = {302, 307, 401};

  for (gsize i = 0; i < G_N_ELEMENTS (statuses); i++) {
    g_autoptr (Rig) rig = rig_new ("http");
    g_auto (Outcome) outcome = {0};
    g_autofree char *url = g_strdup_printf ("http://a:b@127.0.0.1:%u/", rig->port);
    g_autofree char *answer = g_strdup_printf ("HTTP/1.1 %u X\r\nLocation: /b\r\nWWW-Authenticate: "
                                               "Basic realm=\"x\"\r\nContent-Length: 0\r\n\r\n",
                                               statuses[i]);

    start (rig, (RelayHttpRequest){.url = url}, &outcome);
    rig_accept (rig);
    g_free (rig_read_headers (rig));
    rig_write_text (rig, answer);
    RUN_UNTIL (outcome.calls > 0);
    g_assert_cmpuint (outcome.status, ==, statuses[i]);
  }
}

static void
test_bad_replies (void)
{
  const char *cases[][2] = {
      {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "larger than"},
      {"HTTP/1.1 200 OK\r\n\r\n123456789", "larger than"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\n1234", "connection"},
      {"", "broke"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("http");
    g_auto (Outcome) outcome = {0};

    start (rig, (RelayHttpRequest){.max_body_size = 8}, &outcome);
    rig_accept (rig);
    g_free (rig_read_headers (rig));
    rig_write_text (rig, cases[i][0]);
    rig_hang_up (rig);
    assert_fails (&outcome, cases[i][1]);
  }
}

static void
test_bad_requests (void)
{
  const char *urls[] = {
      "", "x", "http://", "http://a b/", "https://a%20b/", "http://a|b/", "file:///etc/passwd"};
  const char *const headers[] = {"X-Key", "a\r\nHost: b", NULL};
  g_autoptr (Rig) rig = rig_new ("http");
  g_auto (Outcome) injected = {0};

  for (gsize i = 0; i < G_N_ELEMENTS (urls); i++) {
    g_auto (Outcome) outcome = {0};

    start (rig, (RelayHttpRequest){.url = urls[i]}, &outcome);
    assert_fails (&outcome, "not a valid");
  }
  start (rig, (RelayHttpRequest){.headers = headers}, &injected);
  assert_fails (&injected, "X-Key has a line break");
}

static void
test_time_limit (void)
{
  g_autoptr (Rig) rig = rig_new ("http");
  g_auto (Outcome) outcome = {0};

  start (rig, (RelayHttpRequest){.timeout_seconds = 1}, &outcome);
  assert_fails (&outcome, "in time");
}

static void
test_cancel (void)
{
  g_autoptr (Rig) rig = rig_new ("https");
  g_auto (Outcome) outcome = {0};
  RelayHttpCall *call = start (rig, (RelayHttpRequest){0}, &outcome);

  relay_http_call_cancel (start (rig, (RelayHttpRequest){.url = "bad"}, &outcome));
  relay_http_call_cancel (start (rig, (RelayHttpRequest){0}, &outcome));
  rig_accept (rig);
  rig_start_tls (rig, rig->certificate);
  g_free (rig_read_headers (rig));
  rig_write_text (rig, "HTTP/1.1 200 OK\r\n\r\nendless");
  relay_http_call_cancel (call);
  RUN_UNTIL (!relay_trust_store_is_held ());
  g_assert_cmpint (outcome.calls, ==, 0);
}

static void
test_bad_certificates (void)
{
  const struct {
    const char *name;
    int days;
    gboolean in_ca_file;
    const char *cause;
  } cases[] = {
      {"IP:127.0.0.1", 1, FALSE, "not trusted"},
      {"DNS:other.invalid", 1, TRUE, "another host"},
      {"IP:127.0.0.1", -1, TRUE, "expired"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("https");
    g_autoptr (Certificate) served = certificate_new (cases[i].name, cases[i].days);
    g_auto (Outcome) outcome = {0};

    rig_trust (rig, cases[i].in_ca_file ? served->file : NULL);
    start (rig, (RelayHttpRequest){0}, &outcome);
    rig_accept (rig);
    rig_start_tls (rig, served);
    assert_fails (&outcome, cases[i].cause);
  }
}

static gpointer
run_on_own_context (gpointer unused)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_auto (Outcome) outcome = {0};

  g_main_context_push_thread_default (context);
  RelayConnector *connector = relay_net_connector_new (NULL, NULL);
  connector->request (connector, &(RelayHttpRequest){.method = "GET", .url = "bad"}, on_reply,
                      &outcome);
  while (outcome.calls == 0)
    g_main_context_iteration (context, TRUE);
  relay_net_connector_free (connector);
  g_main_context_pop_thread_default (context);
  g_assert_nonnull (outcome.failure);
  return NULL;
}

static void
test_thread_default_context (void)
{
  g_thread_join (g_thread_new ("doctor", run_on_own_context, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/http/exchange/http", "http", test_exchange);
  g_test_add_data_func ("/http/exchange/https", "https", test_exchange);
  g_test_add_data_func ("/http/shared-connection/http", "http",
                        test_repeatable_requests_share_a_connection);
  g_test_add_data_func ("/http/shared-connection/https", "https",
                        test_repeatable_requests_share_a_connection);
  g_test_add_func ("/http/scopes", test_scopes);
  g_test_add_func ("/http/no-address-more-private-than-the-broker",
                   test_no_address_more_private_than_the_broker);
  g_test_add_func ("/http/broker-counts-by-the-address-reached",
                   test_broker_counts_by_the_address_reached);
  g_test_add_func ("/http/redirects-and-challenges", test_redirects_and_challenges_are_replies);
  g_test_add_func ("/http/bad-replies", test_bad_replies);
  g_test_add_func ("/http/bad-requests", test_bad_requests);
  g_test_add_func ("/http/time-limit", test_time_limit);
  g_test_add_func ("/http/cancel", test_cancel);
  g_test_add_func ("/http/bad-certificates", test_bad_certificates);
  g_test_add_func ("/http/thread-default-context", test_thread_default_context);
  return g_test_run ();
}
