/* REST requests, and what their replies mean. */
#include "appwrite/rest.h"

#include <string.h>

/* Gives one reply to any request. */
typedef struct {
  RelayConnector connector;
  RelayHttpReply reply;
  RelayHttpCallback callback;
  gpointer user_data;
} Server;

static void
answer (gpointer data)
{
  Server *server = data;

  server->callback (&server->reply, server->user_data);
}

static RelayHttpCall *
take_request (RelayConnector *connector, const RelayHttpRequest *request,
              RelayHttpCallback callback, gpointer user_data)
{
  Server *server = (Server *) connector;

  g_assert_true (g_str_has_prefix (request->url, "https://api.invalid/v1/account"));
  g_assert_cmpstr (request->headers[3], ==, "s3/cret");
  server->callback = callback;
  server->user_data = user_data;
  g_idle_add_once (answer, server);
  return NULL;
}

/* Takes the request. */
static AppwriteReply
call (AppwriteRequest request, guint status, const char *body)
{
  const char *const headers[] = {"set-cookie", "a_session_shop_legacy=no", "set-cookie",
                                 "a_session_shop=yes%3D; path=/", NULL};
  Server server = {{.request = take_request}, {status, NULL, headers, body, strlen (body)}};
  AppwriteCaller caller = {&server.connector, " https://api.invalid/v1/", "shop ",
                           "X-Appwrite-Session", "s3/cret\n"};
  AppwriteReply reply;
  gboolean done = appwrite_call_sync (&caller, &request, &reply, NULL);

  g_assert_cmpint (done, ==, reply.outcome == APPWRITE_OUTCOME_DONE);
  g_assert_cmpstr (reply.session, ==, "yes%3D");
  appwrite_request_clear (&request);
  return reply;
}

static AppwriteReply
parse (guint status, const char *body)
{
  return call (appwrite_request_delete_session (NULL), status, body);
}

static void
test_ids (void)
{
  static const char *const bad[] = {
      "", "..", "-a", "a/b", "a?b", "ä", "0123456789012345678901234567890123456"};
  g_autofree char *one = appwrite_id_derive ((const char *const[]){"ab", "c", NULL});
  g_autofree char *other = appwrite_id_derive ((const char *const[]){"a", "bc", NULL});

  for (gsize i = 0; i < G_N_ELEMENTS (bad); i++)
    g_assert_false (appwrite_id_is_valid (bad[i]));
  g_assert_true (appwrite_id_is_valid ("News_2.a-b"));
  g_assert_true (appwrite_id_is_valid (one));
  g_assert_cmpstr (one, !=, other);
}

/* Rows made by one release are deleted by the next, so the derived id never changes. */
static void
test_subscriber_id_is_stable (void)
{
  g_auto (AppwriteRequest) create = appwrite_request_create_subscriber ("news", "t");
  g_auto (AppwriteRequest) delete = appwrite_request_delete_subscriber ("news", "t");

  g_assert_cmpstr (create.body, ==,
                   "{\"subscriberId\":\"02e8e7d1cbffccea70ee730bb4881b22\",\"targetId\":\"t\"}");
  g_assert_cmpstr (delete.path, ==,
                   "/messaging/topics/news/subscribers/02e8e7d1cbffccea70ee730bb4881b22");
}

static void
test_outcomes (void)
{
  static const struct {
    guint status;
    AppwriteOutcome outcome;
    const char *body;
  } cases[] = {
      {204, APPWRITE_OUTCOME_DONE, ""},
      {200, APPWRITE_OUTCOME_FAILED, "<html>Welcome to the hotel</html>"},
      {200, APPWRITE_OUTCOME_FAILED, "{\"status\":\"ok\"}"},
      {200, APPWRITE_OUTCOME_FAILED, ""},
      {403, APPWRITE_OUTCOME_USER_BLOCKED, "{\"type\":\"user_blocked\"}"},
      {302, APPWRITE_OUTCOME_FAILED, ""},
      {401, APPWRITE_OUTCOME_FAILED, "nginx asks for a password"},
      {401, APPWRITE_OUTCOME_FORBIDDEN, "{\"type\":\"user_unauthorized\"}"},
      {401, APPWRITE_OUTCOME_NO_SESSION, "{\"type\":\"general_unauthorized_scope\"}"},
      {401, APPWRITE_OUTCOME_BAD_CREDENTIAL, "{\"type\":\"user_jwt_invalid\"}"},
      {404, APPWRITE_OUTCOME_FAILED, "{\"type\":\"general_route_not_found\"}"},
      {404, APPWRITE_OUTCOME_NO_TOPIC, "{\"type\":\"topic_not_found\"}"},
      {409, APPWRITE_OUTCOME_EXISTS, "{\"type\":\"subscriber_already_exists\"}"},
      {503, APPWRITE_OUTCOME_FAILED, "{\"type\":\"topic_not_found\"}"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (AppwriteReply) reply = parse (cases[i].status, cases[i].body);

    g_assert_cmpint (reply.outcome, ==, cases[i].outcome);
  }
}

static void
test_description_is_one_line_without_the_secret (void)
{
  g_auto (AppwriteReply) reply = parse (500, "{\"message\":\"Bad s3\\/cret\\n\\u001b!\"}");

  g_assert_true (g_str_has_suffix (reply.error->message, "(HTTP 500): Bad …  !"));
}

static void
test_success_must_look_like_appwrite (void)
{
  const char *bodies[] = {"", "{}", "{\"status\":\"ok\"}", "{\"$id\":\"../x\"}"};

  for (gsize i = 0; i < G_N_ELEMENTS (bodies); i++) {
    guint status = i == 0 ? 204 : 200;
    g_auto (AppwriteReply) made =
        call (appwrite_request_create_target ("t", "p"), status, bodies[i]);
    g_auto (AppwriteReply) listed = call (appwrite_request_get_account (), status, bodies[i]);

    g_assert_cmpint (made.outcome, ==, APPWRITE_OUTCOME_FAILED);
    g_assert_nonnull (strstr (listed.error->message, "does not answer as Appwrite does"));
  }
}

static void
test_find_target (void)
{
  g_auto (AppwriteReply) empty = parse (200, "{\"targets\":{}}");
  g_auto (AppwriteReply) reply =
      parse (200, "{\"targets\":[7,{\"$id\":\"a\",\"providerId\":\"p\",\"expired\":true},"
                  "{\"$id\":\"old\",\"identifier\":\"b\",\"providerId\":\"p\"},"
                  "{\"$id\":\"../x\",\"identifier\":\"c\",\"providerId\":\"p\"}]}");

  g_assert_null (appwrite_reply_find_target (&empty, "a", "p"));
  g_assert_null (appwrite_reply_find_target (&reply, "a", "p"));
  g_assert_cmpstr (appwrite_reply_find_target (&reply, "b", "p"), ==, "old");
  g_assert_null (appwrite_reply_find_target (&reply, "b", "fcm"));
  g_assert_null (appwrite_reply_find_target (&reply, "c", "p"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/rest/ids", test_ids);
  g_test_add_func ("/rest/subscriber-id-is-stable", test_subscriber_id_is_stable);
  g_test_add_func ("/rest/outcomes", test_outcomes);
  g_test_add_func ("/rest/success-must-look-like-appwrite", test_success_must_look_like_appwrite);
  g_test_add_func ("/rest/find-target", test_find_target);
  g_test_add_func ("/rest/description", test_description_is_one_line_without_the_secret);
  return g_test_run ();
}
