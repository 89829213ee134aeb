/* REST requests, and what their replies mean. */
#include "appwrite/rest.h"

#include <string.h>

static AppwriteReply
parse (guint status, const char *body)
{
  AppwriteReply reply;

  appwrite_reply_parse (status, body, strlen (body), "s3/cret", &reply);
  return reply;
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

  g_assert_cmpstr (reply.description, ==, "HTTP 500: Bad …  !");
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
  g_test_add_func ("/rest/find-target", test_find_target);
  g_test_add_func ("/rest/description", test_description_is_one_line_without_the_secret);
  return g_test_run ();
}
