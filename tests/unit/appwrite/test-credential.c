/* What is read from a JWT or a session. */
#include "appwrite/credential.h"

#include "push-relay-error.h"

#include <string.h>

#define JWT APPWRITE_CREDENTIAL_JWT
#define SESSION APPWRITE_CREDENTIAL_SESSION

static char *
make_session (const char *json)
{
  return g_base64_encode ((const guchar *) json, strlen (json));
}

static char *
make_jwt (const char *json)
{
  g_autofree char *claims = make_session (json);

  g_strdelimit (claims, "+", '-');
  g_strdelimit (claims, "/", '_');
  claims[strcspn (claims, "=")] = '\0';
  return g_strconcat ("e30.", claims, ".c2ln", NULL);
}

static AppwriteCredential
parse (AppwriteCredentialKind kind, const char *text)
{
  g_autoptr (GError) error = NULL;
  AppwriteCredential credential;

  appwrite_credential_parse (kind, text, &credential, &error);
  g_assert_no_error (error);
  return credential;
}

static void
assert_refused (AppwriteCredentialKind kind, const char *text, PushRelayError code)
{
  g_autoptr (GError) error = NULL;
  g_auto (AppwriteCredential) credential = {0};

  g_assert_false (appwrite_credential_parse (kind, text, &credential, &error));
  g_assert_error (error, PUSH_RELAY_ERROR, (int) code);
  g_assert_null (credential.secret);
  g_assert_true (strlen (text) < 5 || !strstr (error->message, text));
}

static void
test_jwt (void)
{
  g_autofree char *jwt =
      make_jwt ("{\"userId\":\"ad\\u00e4\",\"x\":\">>>???\",\"exp\":1900000000}");
  g_autofree char *pasted = g_strconcat (" ", jwt, "\r\n", NULL);
  g_auto (AppwriteCredential) credential = parse (JWT, pasted);

  g_assert_nonnull (strpbrk (jwt, "-_"));
  g_assert_cmpstr (credential.secret, ==, jwt);
  g_assert_cmpstr (credential.user_id, ==, "adä");
  g_assert_cmpint (credential.expires, ==, 1900000000);
  g_assert_cmpstr (appwrite_credential_method (JWT), ==, "appwrite-jwt");
}

static void
test_session (void)
{
  g_autofree char *session = make_session ("{\"id\":\"ada\",\"secret\":\">>>?????\",\"exp\":5}");
  g_autofree char *cookie = g_uri_escape_string (session, NULL, FALSE);
  const char *texts[] = {session, cookie};

  g_assert_true (strchr (session, '+') && strchr (session, '/') && strchr (session, '='));
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_auto (AppwriteCredential) credential = parse (SESSION, texts[i]);

    g_assert_cmpstr (credential.secret, ==, session);
    g_assert_cmpstr (credential.user_id, ==, "ada");
    g_assert_cmpint (credential.expires, ==, 0);
  }
  g_assert_cmpstr (appwrite_credential_method (SESSION), ==, "appwrite-session");
}

static void
test_expiry (void)
{
  const struct {
    const char *json;
    gint64 expires;
  } cases[] = {{"12.7", 12},
               {"-5", 0},
               {"\"soon\"", 0},
               {"null", 0},
               {"1e300", 253402300799},
               {"9223372036854775807", 253402300799}};

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *claims = g_strdup_printf ("{\"userId\":\"ada\",\"exp\":%s}", cases[i].json);
    g_autofree char *jwt = make_jwt (claims);
    g_auto (AppwriteCredential) credential = parse (JWT, jwt);

    g_assert_cmpint (credential.expires, ==, cases[i].expires);
  }
}

/* Otherwise one user's accepted credential could prove an app for another's connection. */
static void
test_reads_the_user_that_php_reads (void)
{
  const char *mallorys[] = {
      "{\"id\":\"ada\",\"id\":\"mallory\"}",
      "{\"id\":\"ada\",\"\\u0069d\":\"mallory\"}",
      "{\"id\":\"mallory\",\"id\\u0000\":\"ada\"}",
      "{\"id\":\"mallory\",\"x\":{\"id\":\"ada\"}}",
  };
  const char *doubtful[] = {
      "{\"id\":\"ada\\u0000x\"}",
      "{\"id\":\"ada\",\"id\":7}",
      "{\"id\":\"ada\"} {\"id\":\"mallory\"}",
      "{\"id\":\"mallory\",'id':'ada'}",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (mallorys); i++) {
    g_autofree char *session = make_session (mallorys[i]);
    g_auto (AppwriteCredential) credential = parse (SESSION, session);

    g_assert_cmpstr (credential.user_id, ==, "mallory");
  }
  for (gsize i = 0; i < G_N_ELEMENTS (doubtful); i++) {
    g_autofree char *session = make_session (doubtful[i]);

    assert_refused (SESSION, session, PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  }

  /* Each is {"id":"ada"} to a lenient decoder. */
  assert_refused (SESSION, "eyJpZCI6-ImFkYSJ9", PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  assert_refused (SESSION, "eyJpZA==IjoiYWRhIn0=", PUSH_RELAY_ERROR_INVALID_ARGUMENT);
}

static void
test_bad_shapes (void)
{
  g_autofree char *jwt = make_jwt ("{\"userId\":\"ada\"}");
  g_autofree char *session = make_session ("{\"id\":\"ada\"}");
  g_autofree char *bearer = g_strconcat ("Bearer ", jwt, NULL);
  g_autofree char *four_parts = g_strconcat (jwt, ".e30", NULL);
  const char *texts[] = {"",    "hello", "..",   "a.b.c", "%",
                         "%00", "====",  "W10=", bearer,  four_parts};

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    assert_refused (JWT, texts[i], PUSH_RELAY_ERROR_INVALID_ARGUMENT);
    assert_refused (SESSION, texts[i], PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  }
  assert_refused (JWT, session, PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  assert_refused (SESSION, jwt, PUSH_RELAY_ERROR_INVALID_ARGUMENT);
}

static void
test_unfit_user_ids (void)
{
  g_autofree char *long_id = g_strnfill (256, 'a');
  const char *ids[] = {"", "a/b", "+", "#", "a\\nb", "\\uffff", "\\ud83d", long_id};

  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++) {
    g_autofree char *claims = g_strdup_printf ("{\"userId\":\"%s\"}", ids[i]);
    g_autofree char *jwt = make_jwt (claims);

    assert_refused (JWT, jwt,
                    ids[i] == long_id ? PUSH_RELAY_ERROR_LIMIT_EXCEEDED
                                      : PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  }
}

static void
test_cookies (void)
{
  static const char *const forms[] = {
      "YWJj",
      "theme=dark; xa_session_shop=no; a_session_shop_legacy=no; a_session_shop=YWJj",
      "Set-Cookie: a_session_shop=YWJj; expires=Sat, 25 Dec 2027 10:00:00 GMT; httponly\r\n",
      "cookie:a_session_shop=\"YWJj\"",
      "prefs={a}; a_session_shop=YWJj",
      " {\"a_session_other\":\"no\",\"a_session_shop\":\"YW\\u004aj\"}\n",
      "X-Fallback-Cookies: {\"a_session_shop\":\"YWJj\"}",
  };
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++) {
    g_autoptr (RelaySecret) session = appwrite_session_from_cookies (forms[i], "shop", NULL);

    g_assert_cmpstr (session, ==, "YWJj");
  }
  g_assert_null (appwrite_session_from_cookies ("a_session_blog=YWJj", "shop", &error));
  g_assert_nonnull (strstr (error->message, "a_session_shop"));
  g_assert_null (strstr (error->message, "YWJj"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/credential/jwt", test_jwt);
  g_test_add_func ("/credential/session", test_session);
  g_test_add_func ("/credential/expiry", test_expiry);
  g_test_add_func ("/credential/reads-the-user-that-php-reads", test_reads_the_user_that_php_reads);
  g_test_add_func ("/credential/bad-shapes", test_bad_shapes);
  g_test_add_func ("/credential/unfit-user-ids", test_unfit_user_ids);
  g_test_add_func ("/credential/cookies", test_cookies);
  return g_test_run ();
}
