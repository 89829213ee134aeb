/* What is read from a payload. */
#include "appwrite/envelope.h"

#include <string.h>

/* Each test also checks that the quick way to the id agrees. */
static AppwriteEnvelope
parse (const char *text)
{
  g_autofree char *id = appwrite_envelope_read_id ((const guint8 *) text, strlen (text));
  AppwriteEnvelope envelope;

  appwrite_envelope_parse ((const guint8 *) text, strlen (text), &envelope);
  g_assert_cmpstr (id, ==, envelope.message_id);
  return envelope;
}

static void
test_every_field (void)
{
  g_auto (AppwriteEnvelope) envelope = parse (
      "{\"messageId\":\"6890a1\",\"priority\":\"high\",\"data\":{\"messageId\":\"inner\"},"
      "\"notification\":{\"title\":\"\\ud83d\\udce6\",\"body\":\"On its way\",\"tag\":\"order\","
      "\"image\":\"https:\\/\\/a\\/b\",\"icon\":\"box\",\"sound\":\"bell\",\"critical\":true}}");

  g_assert_cmpstr (envelope.message_id, ==, "6890a1");
  g_assert_cmpstr (envelope.title, ==, "📦");
  g_assert_cmpstr (envelope.body, ==, "On its way");
  g_assert_cmpstr (envelope.tag, ==, "order");
  g_assert_cmpstr (envelope.image, ==, "https://a/b");
  g_assert_cmpstr (envelope.icon, ==, "box");
  g_assert_cmpstr (envelope.sound, ==, "bell");
  g_assert_true (envelope.critical);
  g_assert_true (appwrite_envelope_is_visible (&envelope));
}

static void
test_invisible (void)
{
  const char *texts[] = {
      "",
      "[]",
      " [ ]\n",
      "{}",
      "\xff\xfe",
      "{\"title\":\"Not in a notification\"}",
      "{\"notification\":[],\"data\":[],\"priority\":\"high\"}",
      "{\"notification\":{\"title\":\"\",\"body\":\"\",\"icon\":\"box\"}}",
      "{\"notification\":{\"title\":7,\"body\":null,\"tag\":{},\"critical\":\"true\"}}",
  };
  g_auto (AppwriteEnvelope) binary = {0};

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_auto (AppwriteEnvelope) envelope = parse (texts[i]);

    g_assert_false (appwrite_envelope_is_visible (&envelope));
    g_assert_false (envelope.critical);
  }
  appwrite_envelope_parse ((const guint8 *) "a\0b", 3, &binary);
  g_assert_false (appwrite_envelope_is_visible (&binary));
}

static void
test_other_text_is_the_body (void)
{
  const char *texts[] = {
      "Grüße", "42", "null", "\"quoted\"", "[1]", "{'messageId':'a'}", "{\"messageId\":\"a\""};

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_auto (AppwriteEnvelope) envelope = parse (texts[i]);

    g_assert_cmpstr (envelope.body, ==, texts[i]);
    g_assert_null (envelope.message_id);
  }
}

/* A wrong match would drop a message as a repeat. */
static void
test_doubtful_id_is_no_id (void)
{
  const char *texts[] = {
      "{\"messageId\":\"a\\u0000b\"}", "{\"messageId\":\"\\ud83d\"}",
      "{\"messageId\":\"\"}",          "{\"messageId\":7}",
      "{\"messageId\":null}",          "{\"messageId\\u0000x\":\"a\"}",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_auto (AppwriteEnvelope) envelope = parse (texts[i]);

    g_assert_null (envelope.message_id);
  }
}

static void
test_id_however_written (void)
{
  const char *texts[] = {
      " { \"message\" : 1 , \"messageId\" : \"a/b\" , \"messageIds\" : \"c\" } ",
      "{\"messageId\":\"a\\/b\"}",
      "{\"message\\u0049d\":\"a/b\"}",
      "{\"messageId\":\"earlier\",\"messageId\":\"a/b\"}",
      "{\"messageId\":\"a/b\",\"data\":[{\"messageId\":\"inner\"}]}",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_auto (AppwriteEnvelope) envelope = parse (texts[i]);

    g_assert_cmpstr (envelope.message_id, ==, "a/b");
  }
}

static void
test_odd_characters_lose_nothing_else (void)
{
  g_auto (AppwriteEnvelope) envelope = parse (
      "{\"notification\":{\"title\":\"Cut \\ud83d\",\"body\":\"a\\u0000b\"},\"messageId\":\"m\"}");

  g_assert_cmpstr (envelope.title, ==, "Cut \uFFFD");
  g_assert_cmpstr (envelope.body, ==, "a\uFFFDb");
  g_assert_cmpstr (envelope.message_id, ==, "m");
}

static void
test_deep_data (void)
{
  g_autofree char *open = g_strnfill (200000, '[');
  g_autofree char *close = g_strnfill (200000, ']');
  g_autofree char *text = g_strconcat (
      "{\"data\":", open, close, ",\"messageId\":\"m\",\"notification\":{\"title\":\"Hi\"}}", NULL);
  g_auto (AppwriteEnvelope) envelope = parse (text);

  g_assert_cmpstr (envelope.message_id, ==, "m");
  g_assert_cmpstr (envelope.title, ==, "Hi");
}

static void
test_badge (void)
{
  static const struct {
    const char *json;
    gint64 badge; /* -1 for none */
  } cases[] = {{"3", 3},   {"0", 0},     {"3.0", 3},   {"1e30", G_MAXUINT32},
               {"-1", -1}, {"null", -1}, {"true", -1}, {"\"3\"", -1},
               {"[3]", -1}};

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *payload =
        g_strdup_printf ("{\"notification\":{\"action\":\"chat\",\"badge\":%s}}", cases[i].json);
    g_auto (AppwriteEnvelope) envelope = {0};

    appwrite_envelope_parse ((const guint8 *) payload, strlen (payload), &envelope);
    g_assert_cmpint (envelope.has_badge ? (gint64) envelope.badge : -1, ==, cases[i].badge);
    g_assert_cmpstr (envelope.action, ==, "chat");
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/envelope/every-field", test_every_field);
  g_test_add_func ("/envelope/id-however-written", test_id_however_written);
  g_test_add_func ("/envelope/invisible", test_invisible);
  g_test_add_func ("/envelope/other-text-is-the-body", test_other_text_is_the_body);
  g_test_add_func ("/envelope/doubtful-id-is-no-id", test_doubtful_id_is_no_id);
  g_test_add_func ("/envelope/odd-characters", test_odd_characters_lose_nothing_else);
  g_test_add_func ("/envelope/deep-data", test_deep_data);
  g_test_add_func ("/envelope/badge", test_badge);
  return g_test_run ();
}
