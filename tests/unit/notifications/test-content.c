/* The wording of notifications. */
#include "notifications/content.h"

#include "notifier-rig.h"

#include <glib/gstdio.h>

static RelayContent *
word (const char *app, const char *payload, const char *fallback_title)
{
  RelayMessage message = {"news", (const guint8 *) payload, strlen (payload)};
  g_autoptr (RelayDesktopFile) file = relay_desktop_file_find (app);

  return relay_content_new_for_message (app, file, &message, fallback_title, FALSE);
}

static void
install_mail (void)
{
  g_autofree char *folder = g_build_filename (g_get_user_data_dir (), "applications", NULL);
  g_autofree char *path = g_build_filename (folder, "org.example.Mail.desktop", NULL);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents (
      path, "[Desktop Entry]\nType=Application\nName=Post Box\nIcon=post-box\nExec=true\n", -1,
      NULL));
}

static void
test_summary (void)
{
  static const struct {
    const char *app, *payload, *fallback_title, *summary;
  } cases[] = {
      {MAIL, "{\"notification\":{\"title\":\"Own\"}}", "Option", "Own"},
      {MAIL, "text", "Option", "Option"},
      {MAIL, "text", NULL, "Post Box"},
      {SHOP, "text", NULL, "news"},
  };

  install_mail ();
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (RelayContent) content =
        word (cases[i].app, cases[i].payload, cases[i].fallback_title);

    g_assert_cmpstr (content->summary, ==, cases[i].summary);
  }
}

static void
test_identity (void)
{
  g_autoptr (RelayContent) mail = NULL;
  g_autoptr (RelayContent) unknown = NULL;

  install_mail ();
  mail = word (MAIL, "text", NULL);
  g_assert_cmpstr (mail->desktop_id, ==, "org.example.Mail");
  g_assert_cmpstr (mail->app_name, ==, "Post Box");
  g_assert_cmpstr (mail->icon, ==, "post-box");

  unknown = word (SHOP "/second", "text", NULL);
  g_assert_cmpstr (unknown->app_name, ==, SHOP);
  g_assert_null (unknown->icon);
}

static void
test_theme_names (void)
{
  static const char *const names[] = {"mail-unread", "org.example.Mail", "gtk+_2-x", NULL};
  static const char *const others[] = {"/tmp/a.png", "file:///a", "file:a", "a/b", "..",
                                       "~",          "$HOME",     "a b",    NULL};
  const char *const *lists[] = {names, others};

  install_mail ();
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++) {
    for (const char *const *text = lists[i]; *text != NULL; text++) {
      g_autofree char *payload = g_strdup_printf (
          "{\"notification\":{\"title\":\"T\",\"icon\":\"%s\",\"sound\":\"%s\"}}", *text, *text);
      g_autoptr (RelayContent) content = word (MAIL, payload, NULL);

      g_assert_cmpstr (content->icon, ==, lists[i] == names ? *text : "post-box");
      g_assert_cmpstr (content->sound, ==, lists[i] == names ? *text : NULL);
    }
  }
}

static void
test_names_from_a_phone (void)
{
  g_autoptr (RelayContent) content = NULL;

  install_mail ();
  content =
      word (MAIL, "{\"notification\":{\"title\":\"T\",\"icon\":\"ic_stat\",\"sound\":\"default\"}}",
            NULL);
  g_assert_cmpstr (content->icon, ==, "post-box");
  g_assert_cmpstr (content->sound, ==, "message-new-instant");
}

static void
test_cut (void)
{
  for (glong length = 999; length <= 1002; length++) {
    g_autoptr (GString) text = g_string_new (NULL);
    g_autoptr (RelayContent) content = NULL;

    for (glong i = 0; i < length; i++)
      g_string_append (text, "😀");
    content = word (SHOP, text->str, NULL);
    g_assert_true (g_utf8_validate (content->body, -1, NULL));
    g_assert_cmpint (g_utf8_strlen (content->body, -1), ==, MIN (length, 1000));
    g_assert_cmpint (g_str_has_suffix (content->body, "…"), ==, length > 1000);
  }
}

static void
test_control_characters (void)
{
  g_autoptr (RelayContent) content = word (SHOP, "one\r\n\ttwo\033\a", NULL);

  g_assert_cmpstr (content->body, ==, "one\n\ttwo");
}

static void
test_damaged_title (void)
{
  g_autoptr (RelayContent) content = word (SHOP, "text", "a\xf0");

  g_assert_cmpstr (content->summary, ==, "a\uFFFD");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/content/summary", test_summary);
  g_test_add_func ("/content/identity", test_identity);
  g_test_add_func ("/content/theme-names", test_theme_names);
  g_test_add_func ("/content/names-from-a-phone", test_names_from_a_phone);
  g_test_add_func ("/content/cut", test_cut);
  g_test_add_func ("/content/control-characters", test_control_characters);
  g_test_add_func ("/content/damaged-title", test_damaged_title);
  return rig_run_tests ();
}
