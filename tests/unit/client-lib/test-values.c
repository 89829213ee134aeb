/* The library's value types: what they make of the daemon's replies, and what they send to it. */
#include "client-lib/keys.h"
#include "client-lib/message-private.h"
#include "client-lib/push-relay.h"
#include "client-lib/status-private.h"

static PushRelayMessage *
message_with (const char *text)
{
  return client_message_new (
      g_variant_new_parsed ("(@t 7, 'news', %s, @u 1, @x 1700000000123456, @a{sv} {})", text));
}

static void
assert_data_value (PushRelayMessage *message, const char *key, const char *expected)
{
  g_autofree char *value = push_relay_message_dup_data_value (message, key);

  g_assert_cmpstr (value, ==, expected);
}

static void
test_envelope (void)
{
  const char *text = "{\"messageId\":\"m1\",\"data\":{\"id\":\"42\"},\"notification\":{\"title\":"
                     "\"Gr\\u00fc\\u00dfe \\ud83d\\ude00\",\"body\":\"B\",\"tag\":\"t\","
                     "\"action\":\"open\"}}";
  g_autoptr (PushRelayMessage) message = message_with (text);
  g_autofree char *time = g_date_time_format_iso8601 (push_relay_message_get_time (message));
  GBytes *payload = push_relay_message_get_payload (message);

  g_assert_cmpuint (push_relay_message_get_entry_id (message), ==, 7);
  g_assert_cmpstr (push_relay_message_get_topic (message), ==, "news");
  g_assert_cmpuint (push_relay_message_get_qos (message), ==, 1);
  g_assert_cmpstr (time, ==, "2023-11-14T22:13:20.123456Z");
  g_assert_cmpstr (push_relay_message_get_text (message), ==, text);
  g_assert_cmpmem (g_bytes_get_data (payload, NULL), g_bytes_get_size (payload), text,
                   strlen (text));
  g_assert_cmpstr (push_relay_message_get_message_id (message), ==, "m1");
  g_assert_cmpstr (push_relay_message_get_title (message), ==, "Grüße 😀");
  g_assert_cmpstr (push_relay_message_get_body (message), ==, "B");
  g_assert_cmpstr (push_relay_message_get_tag (message), ==, "t");
  g_assert_cmpstr (push_relay_message_get_action (message), ==, "open");
  g_assert_cmpstr (push_relay_message_get_data_json (message), ==, "{\"id\":\"42\"}");
  g_assert_false (push_relay_message_is_opened (message));
  g_assert_null (push_relay_message_get_content_type (message));
  g_assert_null (push_relay_message_get_user_properties (message));
}

static void
test_binary (void)
{
  g_autoptr (PushRelayMessage) message = client_message_new (g_variant_new_parsed (
      "(@t 1, 't', '', @u 0, @x 0, {'payload': <[byte 0xff, 0, 1]>, 'opened': <true>, "
      "'content-type': <'a/b'>, 'user-properties': <[('k', 'v')]>, 'from-the-future': <1>})"));
  g_autoptr (GVariant) properties = g_variant_new_parsed ("[('k', 'v')]");
  GBytes *payload = push_relay_message_get_payload (message);

  g_assert_cmpmem (g_bytes_get_data (payload, NULL), g_bytes_get_size (payload), "\xff\0\1", 3);
  g_assert_null (push_relay_message_get_text (message));
  g_assert_null (push_relay_message_get_body (message));
  g_assert_null (push_relay_message_get_data_json (message));
  g_assert_true (push_relay_message_is_opened (message));
  g_assert_cmpstr (push_relay_message_get_content_type (message), ==, "a/b");
  g_assert_cmpvariant (push_relay_message_get_user_properties (message), properties);
}

static void
test_data_as_sent (void)
{
  const char *cases[][2] = {
      {"{\"data\":{\"price\":19.99,\"n\":12345678901234567890123}}",
       "{\"price\":19.99,\"n\":12345678901234567890123}"},
      {" {\r\n\"a\" : [1, {\"data\": 2}] ,\t\"data\" : { \"b\": \"}\\\"]\\\\\" } } ",
       "{ \"b\": \"}\\\"]\\\\\" }"},
      {"{\"d\\u0061ta\":1.10}", "1.10"},
      {"{\"data\":1,\"data\":2}", "2"},
      {"{\"data\":[]}", "{}"},
      {"{\"data\":null}", NULL},
      {"{\"notification\":{\"data\":1},\"x\":\"data\"}", NULL},
      {"{\"data\":{\"cut\":\"off", NULL},
      {"{}", NULL},
      {"[]", NULL},
      {"data", NULL},
      {"", NULL},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (PushRelayMessage) message = message_with (cases[i][0]);

    g_assert_cmpstr (push_relay_message_get_data_json (message), ==, cases[i][1]);
  }
}

static void
test_data_values (void)
{
  g_autoptr (PushRelayMessage) message =
      message_with ("{\"data\":{\"text\":\"42\",\"price\":19.99,\"on\":true,\"none\":null,"
                    "\"\":\"\",\"\\u00e4\":\"a\\/\\n\\ud83dx\\u0000\",\"list\":[1.0, 2]}}");
  g_autoptr (PushRelayMessage) list = message_with ("{\"data\":[\"text\",1]}");

  assert_data_value (message, "text", "42");
  assert_data_value (message, "price", "19.99");
  assert_data_value (message, "on", "true");
  assert_data_value (message, "none", NULL);
  assert_data_value (message, "missing", NULL);
  assert_data_value (message, "", "");
  assert_data_value (message, "ä", "a/\n\uFFFDx\uFFFD");
  assert_data_value (message, "list", "[1.0, 2]");
  assert_data_value (list, "text", NULL);
}

static void
test_deep_data (void)
{
  g_autofree char *open = g_strnfill (200000, '[');
  g_autofree char *close = g_strnfill (200000, ']');
  g_autofree char *text = g_strconcat ("{\"data\":{\"deep\":", open, close, ",\"n\":1}}", NULL);
  g_autoptr (PushRelayMessage) message = message_with (text);
  g_autofree char *deep = push_relay_message_dup_data_value (message, "deep");

  g_assert_cmpuint (strlen (deep), ==, 400000);
  assert_data_value (message, "n", "1");
}

/* The slicer trusts the check before it, so no text may pass the one and derail the other. */
static void
test_damaged_data (void)
{
  static const char alphabet[] = "{}[]\",:\\ 1un";
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint intact = 0;

  for (int i = 0; i < 5000; i++) {
    char text[] =
        "{\"a\":[1,{\"b\":\"\\\"}\"}], \"data\":{\"k\":\"\\u0041\",\"n\":[null]},\"z\":1}";

    for (int n = 0; n < 2; n++)
      text[g_rand_int_range (random, 0, sizeof text - 1)] =
          alphabet[g_rand_int_range (random, 0, sizeof alphabet - 1)];

    g_autoptr (PushRelayMessage) message = message_with (text);
    const char *data = push_relay_message_get_data_json (message);
    g_free (push_relay_message_dup_data_value (message, "k"));
    if (data) {
      g_assert_nonnull (strstr (text, data));
      intact++;
    }
  }
  g_assert_cmpuint (intact, >, 0);
}

static void
test_status (void)
{
  g_autoptr (GVariant) reply = g_variant_new_parsed (
      "({'state': <'needs-credential'>, 'reason': <'Why'>, 'url': <'wss://h'>, 'project': <''>, "
      "'user-id': <'u'>, 'expires': <@x 9>, 'pending': <@t 2>, 'dropped': <@t 3>, 'muted': <true>, "
      "'subscriptions': <{'a': {'qos': <@u 1>}, 'b': {}}>},)");
  g_autoptr (PushRelayStatus) status = client_status_new ("org.example.Shop", reply);
  g_auto (GStrv) topics = push_relay_status_dup_topics (status);
  const char *expected[] = {"a", "b", NULL};

  g_assert_cmpint (push_relay_status_get_state (status), ==, PUSH_RELAY_STATE_NEEDS_CREDENTIAL);
  g_assert_cmpstr (push_relay_status_get_reason (status), ==, "Why");
  g_assert_cmpstr (push_relay_status_get_url (status), ==, "wss://h");
  g_assert_null (push_relay_status_get_project (status));
  g_assert_cmpstr (push_relay_status_get_user_id (status), ==, "u");
  g_assert_cmpint (push_relay_status_get_expires (status), ==, 9);
  g_assert_cmpuint (push_relay_status_get_pending (status), ==, 2);
  g_assert_cmpuint (push_relay_status_get_dropped (status), ==, 3);
  g_assert_true (push_relay_status_get_muted (status));
  g_assert_cmpstrv (topics, expected);
  g_assert_cmpuint (g_variant_n_children (push_relay_status_get_variant (status)), ==, 10);
}

static void
test_status_of_a_later_daemon (void)
{
  g_autoptr (GVariant) reply = g_variant_new_parsed ("({'state': <'dozing'>, 'new': <1>},)");
  g_autoptr (PushRelayStatus) status = client_status_new ("org.example.Shop", reply);
  g_auto (GStrv) topics = push_relay_status_dup_topics (status);

  g_assert_cmpint (push_relay_status_get_state (status), ==, PUSH_RELAY_STATE_UNKNOWN);
  g_assert_cmpuint (push_relay_status_get_pending (status), ==, 0);
  g_assert_null (topics[0]);
}

static void
assert_keys (GVariant *floating, const char *expected_text)
{
  g_autoptr (GVariant) keys = g_variant_ref_sink (floating);
  g_autoptr (GVariant) expected =
      g_variant_parse (G_VARIANT_TYPE_VARDICT, expected_text, NULL, NULL, NULL);

  g_assert_cmpuint (g_variant_n_children (keys), ==, g_variant_n_children (expected));
  for (gsize i = 0; i < g_variant_n_children (expected); i++) {
    g_autofree char *key = NULL;
    g_autoptr (GVariant) wanted = NULL;

    g_variant_get_child (expected, i, "{sv}", &key, &wanted);
    g_autoptr (GVariant) value = g_variant_lookup_value (keys, key, NULL);
    g_assert_cmpvariant (value, wanted);
  }
}

static void
test_options (void)
{
  g_autoptr (PushRelayOptions) options = push_relay_options_new ();
  gboolean retry = FALSE;

  g_object_get (options, "retry", &retry, NULL);
  g_assert_true (retry);
  assert_keys (client_keys_to_variant (options, NULL), "{}");
  assert_keys (client_keys_to_variant (NULL, NULL), "{}");

  push_relay_options_set_notifications (options, TRUE);
  push_relay_options_set_title (options, "T");
  push_relay_options_set_retry (options, FALSE);
  push_relay_options_set_inbox (options, FALSE);
  push_relay_options_set_wake (options, 2);
  push_relay_options_set_opened (options, TRUE);
  push_relay_options_set_wait (options, FALSE);
  assert_keys (client_keys_to_variant (options, NULL),
               "{'notify': <true>, 'title': <'T'>, 'retry': <false>, 'inbox': <false>, "
               "'wake': <true>, 'opened': <true>, 'wait': <false>}");
}

static void
test_account (void)
{
  g_autoptr (PushRelayAccount) account = push_relay_account_new ("https://h", NULL);
  g_autoptr (GError) error = NULL;

  push_relay_account_set_jwt (account, "j");
  push_relay_account_set_session (account, "s");
  push_relay_account_set_username (account, "u");
  push_relay_account_set_password (account, "");
  push_relay_account_set_push_endpoint (account, "wss://p");
  push_relay_account_set_client_id (account, "c");
  push_relay_account_set_wake_for_credential (account, TRUE);
  assert_keys (client_keys_to_variant (account, NULL),
               "{'endpoint': <'https://h'>, 'jwt': <'j'>, 'session': <'s'>, 'username': <'u'>, "
               "'password': <''>, 'push-endpoint': <'wss://p'>, 'client-id': <'c'>, "
               "'wake-for-credential': <true>}");

  push_relay_account_set_password (account, "secret\xff");
  g_assert_null (client_keys_to_variant (account, &error));
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  g_assert_nonnull (strstr (error->message, "password"));
  g_assert_null (strstr (error->message, "secret"));
}

static void
test_bad_app_ids (void)
{
  const char *ids[] = {NULL,
                       "",
                       ".shop",
                       "org.example.Shop/",
                       "org.example.Shop/a/b",
                       "org.example.Shop/a\n",
                       "org.example.Shop/\xff",
                       "/work"};

  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++) {
    g_autoptr (GError) error = NULL;

    g_assert_null (push_relay_client_new (ids[i], &error));
    g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/message/envelope", test_envelope);
  g_test_add_func ("/message/binary", test_binary);
  g_test_add_func ("/message/data-as-sent", test_data_as_sent);
  g_test_add_func ("/message/data-values", test_data_values);
  g_test_add_func ("/message/deep-data", test_deep_data);
  g_test_add_func ("/message/damaged-data", test_damaged_data);
  g_test_add_func ("/status/keys", test_status);
  g_test_add_func ("/status/later-daemon", test_status_of_a_later_daemon);
  g_test_add_func ("/options/keys", test_options);
  g_test_add_func ("/account/keys", test_account);
  g_test_add_func ("/client/bad-app-ids", test_bad_app_ids);
  return g_test_run ();
}
