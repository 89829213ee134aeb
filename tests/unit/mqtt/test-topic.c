/* Topic names, filters and matching. */
#include "mqtt/topic.h"

static void
test_validity (void)
{
  static const struct {
    const char *text;
    gboolean is_name;
    gboolean is_filter;
  } cases[] = {
      {"a", TRUE, TRUE},          {"/", TRUE, TRUE},           {"a b//é", TRUE, TRUE},
      {"$SYS/a", TRUE, TRUE},     {"", FALSE, FALSE},          {"\xFF", FALSE, FALSE},
      {"#", FALSE, TRUE},         {"+", FALSE, TRUE},          {"+/a/+/#", FALSE, TRUE},
      {"a#", FALSE, FALSE},       {"a/#/b", FALSE, FALSE},     {"#/", FALSE, FALSE},
      {"a+", FALSE, FALSE},       {"+a", FALSE, FALSE},        {"++", FALSE, FALSE},
      {"$share/g/a", TRUE, TRUE}, {"$share/g/#", FALSE, TRUE}, {"$share/g", TRUE, FALSE},
      {"$share/g/", TRUE, FALSE}, {"$share//a", TRUE, FALSE},  {"$share/+/a", FALSE, FALSE},
      {"$shared/+", FALSE, TRUE},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_test_message ("case %zu", i);
    g_assert_cmpint (mqtt_topic_name_is_valid (cases[i].text), ==, cases[i].is_name);
    g_assert_cmpint (mqtt_topic_filter_is_valid (cases[i].text), ==, cases[i].is_filter);
    if (cases[i].is_filter)
      g_assert_cmpint (mqtt_topic_filter_is_pattern (cases[i].text), ==,
                       !cases[i].is_name || g_str_has_prefix (cases[i].text, "$share/"));
  }
}

static void
test_longest (void)
{
  g_autofree char *text = g_strnfill (65536, 'a');

  g_assert_false (mqtt_topic_name_is_valid (text));
  g_assert_false (mqtt_topic_filter_is_valid (text));
  g_assert_true (mqtt_topic_name_is_valid (text + 1));
  g_assert_true (mqtt_topic_filter_is_valid (text + 1));
}

static void
test_matching (void)
{
  static const struct {
    const char *filter;
    const char *name;
    gboolean matches;
  } cases[] = {
      {"a/b", "a/b", TRUE},
      {"a/b", "a/B", FALSE},
      {"a", "ab", FALSE},
      {"ab", "a", FALSE},
      {"a", "a/", FALSE},
      {"a/", "a", FALSE},
      {"#", "/a/b", TRUE},
      {"a/#", "a", TRUE},
      {"a/#", "a/", TRUE},
      {"a/#", "a/b/c", TRUE},
      {"a/#", "ab", FALSE},
      {"a/+", "a", FALSE},
      {"a/+", "a/", TRUE},
      {"a/+", "a/b/c", FALSE},
      {"+/+", "/a", TRUE},
      {"+", "/a", FALSE},
      {"a/+/c", "a//c", TRUE},
      {"+/#", "a", TRUE},
      {"a/+/#", "a", FALSE},
      {"#", "$SYS/a", FALSE},
      {"+/a", "$SYS/a", FALSE},
      {"$SYS/#", "$SYS/a", TRUE},
      {"a/+", "a/$b", TRUE},
      {"$share/g/a", "a", TRUE},
      {"$share/g/a/+", "a/b", TRUE},
      {"$share/g/a", "g/a", FALSE},
      {"$share/g/#", "$SYS/a", FALSE},
      {"$share/g/$SYS/#", "$SYS/a", TRUE},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_test_message ("%s, %s", cases[i].filter, cases[i].name);
    g_assert_cmpint (mqtt_topic_matches (cases[i].filter, cases[i].name), ==, cases[i].matches);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mqtt/topic/validity", test_validity);
  g_test_add_func ("/mqtt/topic/longest", test_longest);
  g_test_add_func ("/mqtt/topic/matching", test_matching);
  return g_test_run ();
}
