/* Gives each test an empty home. G_TEST_OPTION_ISOLATE_DIRS would, but it leaks on purpose. */
#pragma once

#include <glib/gstdio.h>

static inline void
remove_home (void)
{
  const char *argv[] = {"rm", "-r", g_get_home_dir (), NULL};

  g_assert_true (g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                               NULL, NULL, NULL));
}

static inline void
run_in_empty_home (gconstpointer test)
{
  ((GTestFunc) test) ();
  remove_home ();
  g_assert_no_errno (g_mkdir (g_get_home_dir (), 0700));
}

static inline void
add_test (const char *path, GTestFunc test)
{
  g_test_add_data_func (path, test, run_in_empty_home);
}

static inline int
run_tests (void)
{
  g_autofree char *home = g_dir_make_tmp ("push-relay-XXXXXX", NULL);
  int status = 0;

  g_assert_nonnull (home);
  g_setenv ("HOME", home, TRUE);
  g_unsetenv ("XDG_CONFIG_HOME");
  g_unsetenv ("XDG_STATE_HOME");
  /* GLib remembers the first home that it is asked for, and this one gets removed. */
  g_assert_cmpstr (g_get_home_dir (), ==, home);
  g_assert_true (g_str_has_prefix (g_get_user_state_dir (), home));
  g_assert_true (g_str_has_prefix (g_get_user_config_dir (), home));
  status = g_test_run ();
  remove_home ();
  return status;
}
