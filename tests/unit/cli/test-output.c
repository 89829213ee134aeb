/* What the command does to text before a terminal sees it. */
#include "tools/cli/output.h"

#include "util/json.h"

static void
test_escape (void)
{
  static const char *const cases[][2] = {
      {"Grüße, שלום, 👩\u200d💻, C:\\dir", "Grüße, שלום, 👩\u200d💻, C:\\dir"},
      {"a\nb\r\033[2J\177", "a\\nb\\u000d\\u001b[2J\\u007f"},
      {"\302\233"
       "2J",
       "\\u009b2J"},
      {"\233"
       "2J",
       "\uFFFD"
       "2J"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *result = cli_escape_for_terminal (cases[i][0]);

    g_assert_cmpstr (result, ==, cases[i][1]);
  }
}

static void
test_bidi_controls (void)
{
  static const gunichar controls[] = {0x061C, 0x200E, 0x200F, 0x202A, 0x202B, 0x202C,
                                      0x202D, 0x202E, 0x2066, 0x2067, 0x2068, 0x2069};
  g_autofree char *text = g_ucs4_to_utf8 (controls, G_N_ELEMENTS (controls), NULL, NULL, NULL);
  g_autofree char *result = cli_escape_for_terminal (text);

  g_assert_true (g_str_is_ascii (result));
}

static void
test_json_keeps_every_character (void)
{
  g_autoptr (GString) all = g_string_new (NULL);
  g_autoptr (JsonObject) object = json_object_new ();
  g_autoptr (JsonObject) parsed = NULL;
  g_autofree char *json = NULL;

  for (gunichar c = 1; c < 0x2100; c++)
    g_string_append_unichar (all, c);
  json_object_set_string_member (object, "all", all->str);
  json = cli_json_to_line (object, NULL, "");

  for (const char *p = json; *p != '\0'; p = g_utf8_next_char (p))
    g_assert_false (g_unichar_iscntrl (g_utf8_get_char (p)));
  parsed = relay_json_parse_object (json, strlen (json));
  g_assert_cmpstr (relay_json_get_string (parsed, "all"), ==, all->str);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/cli/output/escape", test_escape);
  g_test_add_func ("/cli/output/bidi-controls", test_bidi_controls);
  g_test_add_func ("/cli/output/json-keeps-every-character", test_json_keeps_every_character);
  return g_test_run ();
}
