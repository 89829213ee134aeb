/* config.ini as people save it, and the mistakes that they make in it. */
#include "config/config-file.h"

#include "home.h"

#include <glib/gstdio.h>

static char *
config_path (void)
{
  g_autofree char *folder = g_build_filename (g_get_user_config_dir (), "push-relay", NULL);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  return g_build_filename (folder, "config.ini", NULL);
}

static void
save (const char *text, gssize length)
{
  g_autofree char *path = config_path ();

  g_assert_true (g_file_set_contents (path, text, length, NULL));
}

static void
assert_loads (RelayCredentialStore store, guint keep_alive)
{
  g_auto (RelayConfig) config = {0};
  g_autoptr (GError) error = NULL;

  relay_config_load (&config, &error);
  g_assert_no_error (error);
  g_assert_cmpint (config.credential_store, ==, store);
  g_assert_cmpuint (config.keep_alive, ==, keep_alive);
  g_assert_null (config.ca_file);
  g_assert_null (config.warnings[0]);
}

static void
assert_refused (const char *cause)
{
  g_autofree char *path = config_path ();
  g_autoptr (GError) error = NULL;
  g_auto (RelayConfig) config = {0};

  g_assert_false (relay_config_load (&config, &error));
  g_test_message ("%s", error->message);
  g_assert_true (g_str_has_prefix (error->message, path));
  g_assert_nonnull (strstr (error->message, cause));
  g_assert_null (config.ca_file);
  g_assert_cmpuint (config.keep_alive, ==, 60);
}

static void
test_defaults (void)
{
  static const char *const texts[] = {"", "# nothing\n", "[daemon]\n", "[daemon]\nca-file=\n"};

  assert_loads (RELAY_CREDENTIAL_STORE_AUTO, 60);
  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    save (texts[i], -1);
    assert_loads (RELAY_CREDENTIAL_STORE_AUTO, 60);
  }
}

static void
test_as_people_save_it (void)
{
  static const char *const texts[] = {
      "[daemon]\ncredential-store=file\nkeep-alive=25\n",
      "[daemon]\r\ncredential-store=file\r\nkeep-alive=25\r\n",
      "# Mine\r[daemon]\rcredential-store=file\rkeep-alive=25\r",
      "[daemon]\ncredential-store=file\nkeep-alive=25",
      "\xef\xbb\xbf[daemon]\ncredential-store=file\nkeep-alive=25\n",
      "\n# Mine\n  [daemon] \n\n\tcredential-store = File \t\n  keep-alive\t=  25  \r\n\n",
      "[Daemon]\nCredential-Store=file\nKEEP-ALIVE=25\n",
      "[daemon]\nkeep-alive=25\n[daemon]\ncredential-store=file\n",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    save (texts[i], -1);
    assert_loads (RELAY_CREDENTIAL_STORE_FILE, 25);
  }
}

static void
test_mistakes (void)
{
  static const struct {
    const char *text;
    const char *cause;
  } mistakes[] = {
      {"keep-alive=5\n", "group"},
      {"[daemon]\nkeep-alive 5\n", "keep-alive 5"},
      {"[daemon]\nkeep-alive=\n", "1 to 65535"},
      {"[daemon]\nkeep-alive=0\n", "1 to 65535"},
      {"[daemon]\nkeep-alive=-1\n", "-1"},
      {"[daemon]\nkeep-alive=65536\n", "65536"},
      {"[daemon]\nkeep-alive=30s\n", "30s"},
      {"[daemon]\nkeep-alive=30 # short\n", "30 # short"},
      {"[daemon]\ncredential-store=wallet\n", "wallet"},
      {"[daemon]\nca-file=~/absent.pem\n", "absent.pem"},
      {"[daemon]\nca-file=config.ini\n", "no PEM certificate"},
      {"[daemon]\n# caf\xe9\n", "UTF-8"},
  };

  for (guint i = 0; i < G_N_ELEMENTS (mistakes); i++) {
    save (mistakes[i].text, -1);
    assert_refused (mistakes[i].cause);
  }
}

static void
test_a_mistake_costs_only_its_key (void)
{
  static const struct {
    const char *text;
    RelayCredentialStore store;
    guint keep_alive;
    const char *error;
  } cases[] = {
      {"[daemon]\nkeep-alive=30s\nca-file=gone\ncredential-store=file", RELAY_CREDENTIAL_STORE_FILE,
       60, "*keep-alive*ca-file*"},
      {"[daemon]\ncredential-store=keyrng\nkeep-alive=7", RELAY_CREDENTIAL_STORE_UNKNOWN, 7,
       "*credential-store*"},
      {"[daemon]\ncredential-store=file\nkeep-alive=7\noops", RELAY_CREDENTIAL_STORE_UNKNOWN, 60,
       "*credential-store*ca-file*keep-alive*oops*"},
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (RelayConfig) config = {0};
    g_autoptr (GError) error = NULL;

    save (cases[i].text, -1);
    g_assert_false (relay_config_load (&config, &error));
    g_assert_true (g_pattern_match_simple (cases[i].error, error->message));
    g_assert_cmpint (config.credential_store, ==, cases[i].store);
    g_assert_cmpuint (config.keep_alive, ==, cases[i].keep_alive);
  }
}

static void
test_unknown_names_are_warnings (void)
{
  static const char *const cases[][2] = {
      {"[daemon]\nkeepalive=5\nkeep-alive=7\n", "keepalive"},
      {"[daemon]\nkeep-alive=7\nkeep-alive[xx]=5\n", "keep-alive[xx]"},
      {"[daemon]\nkeep-alive=7\n[deamon]\nkeep-alive=5\n", "[deamon]"},
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (RelayConfig) config = {0};

    save (cases[i][0], -1);
    g_assert_true (relay_config_load (&config, NULL));
    g_assert_cmpuint (config.keep_alive, ==, 7);
    g_assert_cmpuint (g_strv_length (config.warnings), ==, 1);
    g_assert_nonnull (strstr (config.warnings[0], cases[i][1]));
  }
}

static void
test_utf16 (void)
{
  static const char text[] = "[\0d\0a\0e\0m\0o\0n\0]\0\n";

  save (text, sizeof text);
  assert_refused ("UTF-8");
}

static void
test_unreadable (void)
{
  g_autofree char *path = config_path ();

  g_assert_no_errno (symlink ("nowhere", path));
  assert_refused (g_strerror (ENOENT));
  g_assert_no_errno (g_unlink (path));
  g_assert_no_errno (g_mkdir (path, 0700));
  assert_refused (g_strerror (EISDIR));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/config/defaults", test_defaults);
  add_test ("/config/as-people-save-it", test_as_people_save_it);
  add_test ("/config/mistakes", test_mistakes);
  add_test ("/config/a-mistake-costs-only-its-key", test_a_mistake_costs_only_its_key);
  add_test ("/config/unknown-names-are-warnings", test_unknown_names_are_warnings);
  add_test ("/config/utf-16", test_utf16);
  add_test ("/config/unreadable", test_unreadable);
  return run_tests ();
}
