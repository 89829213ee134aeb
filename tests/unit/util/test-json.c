/* Untrusted JSON: each way in which json-glib alone goes wrong. */
#include "util/json.h"

#include <string.h>

static gboolean
is_json (const char *text)
{
  g_autoptr (JsonNode) root = relay_json_parse (text, strlen (text));

  return root != NULL;
}

static JsonObject *
parse_object (const char *text)
{
  return relay_json_parse_object (text, strlen (text));
}

static void
test_takes_json (void)
{
  const char *texts[] = {
      "{}",
      "[]",
      " \t\r\n[ ] \n",
      "null",
      "true",
      "false",
      "0",
      "-0",
      "\"\"",
      "{\"\":1}",
      "[1e5,1E+5,-1.5e-3,0e0,0.0,1e400]",
      "12345678901234567890123",
      "[[],{},[{}]]",
      "{ \"a\" : [ 1 , 2 ] , \"b\" : { } }",
      "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\uFFFF\"",
      "\"]}\x7f\"",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_assert_cmpstr (is_json (texts[i]) ? texts[i] : "refused", ==, texts[i]);
}

static void
test_refuses_the_rest (void)
{
  const char *texts[] = {
      "",
      " ",
      "{",
      "[1",
      "[1,]",
      "[,1]",
      "[1 2]",
      "{\"a\"}",
      "{\"a\":}",
      "{\"a\":1,}",
      "{1:2}",
      "[}",
      "]",
      "{} {}",
      "1,2",
      "{'a':1}",
      "var a = {};",
      "/* */ {}",
      "{} // x",
      "0x10",
      "01",
      "1.",
      ".5",
      "-",
      "+1",
      "1e",
      "NaN",
      "tru",
      "nulll",
      "\"a",
      "\"\\",
      "\"\\0\"",
      "\"\\x41\"",
      "\"\\u12\"",
      "\"a\nb\"",
      "\"\xff\"",
      "\"\xed\xa0\xbd\"",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_assert_cmpstr (is_json (texts[i]) ? texts[i] : NULL, ==, NULL);
  g_assert_null (relay_json_parse ("{}\0{}", 5));
  g_assert_null (relay_json_parse (NULL, 0));
  g_assert_null (parse_object ("[]"));
}

static void
test_strings (void)
{
  const char *cases[][2] = {
      {"a\\u0000b", "a\uFFFDb"},     {"\\ud83dx", "\uFFFDx"},
      {"\\ud83d", "\uFFFD"},         {"\\udce6\\ud83d", "\uFFFD\uFFFD"},
      {"\\ud83d\\u0041", "\uFFFDA"}, {"\\ud83d\\uD83D\\uDCE6", "\uFFFD📦"},
      {"\\\\u0000", "\\u0000"},      {"Gr\\u00fcße\\n\\/", "Grüße\n/"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *text = g_strdup_printf ("{\"s\":\"%s\"}", cases[i][0]);
    g_autoptr (JsonObject) object = parse_object (text);

    g_assert_cmpstr (relay_json_get_string (object, "s"), ==, cases[i][1]);
  }
}

static void
test_depth (void)
{
  g_autofree char *open = g_strnfill (500000, '[');
  g_autofree char *close = g_strnfill (500000, ']');
  g_autofree char *balanced = g_strconcat (open, "\"]\"", close, NULL);
  g_autofree char *faulty = g_strconcat (open, "1 2", close, NULL);
  g_autoptr (JsonNode) root = relay_json_parse (balanced, strlen (balanced));
  JsonArray *array = json_node_get_array (root);
  int depth = 1;

  for (; json_array_get_length (array) > 0; depth++)
    array = json_array_get_array_element (array, 0);
  g_assert_cmpint (depth, ==, 65);
  g_assert_false (is_json (open));
  g_assert_false (is_json (faulty));
}

static void
test_getters (void)
{
  g_autoptr (JsonObject) object = parse_object (
      "{\"s\":\"x\",\"empty\":\"\",\"i\":-7,\"d\":2.5,\"b\":true,\"o\":{},\"a\":[],\"n\":null}");
  const char *names[] = {"s", "empty", "i", "d", "b", "o", "a", "n", "absent"};

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    const char *name = names[i];
    double number = g_str_equal (name, "i") ? -7 : (g_str_equal (name, "d") ? 2.5 : 0);

    g_assert_cmpstr (relay_json_get_string (object, name), ==, i == 0 ? "x" : NULL);
    g_assert_cmpint (relay_json_get_boolean (object, name), ==, g_str_equal (name, "b"));
    g_assert_cmpint (relay_json_get_object (object, name) != NULL, ==, g_str_equal (name, "o"));
    g_assert_cmpfloat (relay_json_get_number (object, name), ==, number);
  }
  g_assert_null (relay_json_get_string (NULL, "s"));
}

static void
test_slices (void)
{
  static const char *const cases[][2] = {
      {"{\"a\":1.50}", "1.50"},
      {" { \"b\" : {\"a\":1} , \"a\" : [ 1, {\"a\":\"}\"} ] , \"c\":2 } ", "[ 1, {\"a\":\"}\"} ]"},
      {"{\"a\":{}}", "{}"},
      {"{\"a\":1,\"\\u0061\":\"\\u0000\"}", "\"\\u0000\""},
      {"{\"a\":1,\"a\":null}", NULL},
      {"{\"ab\":1,\"\":2,\"b\":{\"a\":3}}", NULL},
      {"[{\"a\":1}]", NULL},
      {"{\"a\":1,", NULL},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *slice = relay_json_slice_member (cases[i][0], strlen (cases[i][0]), "a");

    g_assert_cmpstr (slice, ==, cases[i][1]);
  }
}

/* Plain ASCII takes a shorter way, eight bytes at a time. */
static void
test_each_byte_at_each_place (void)
{
  for (gsize length = 3; length < 28; length++) {
    for (gsize place = 1; place < length - 1; place++) {
      for (int byte = 0; byte <= 0xFF; byte++) {
        char text[28];

        memset (text, 'x', length);
        text[0] = text[length - 1] = '"';
        text[place] = (char) byte;
        g_autoptr (JsonNode) root = relay_json_parse (text, length);
        g_assert_cmpint (root != NULL, ==, byte >= ' ' && byte < 0x80 && !strchr ("\"\\", byte));
      }
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/json/takes-json", test_takes_json);
  g_test_add_func ("/json/refuses-the-rest", test_refuses_the_rest);
  g_test_add_func ("/json/strings", test_strings);
  g_test_add_func ("/json/bytes", test_each_byte_at_each_place);
  g_test_add_func ("/json/depth", test_depth);
  g_test_add_func ("/json/getters", test_getters);
  g_test_add_func ("/json/slices", test_slices);
  return g_test_run ();
}
