/* The state folder's modes, and what its install id depends on. */
#include "state-folder.h"

#include "home.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static char *
state_path (const char *name)
{
  return g_build_filename (g_get_user_state_dir (), "push-relay", name, NULL);
}

static char *
open_and_get_id (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RelayStateFolder) folder = relay_state_folder_open (&error);

  g_assert_no_error (error);
  return g_strdup (relay_state_folder_get_install_id (folder));
}

static guint
mode_of (const char *name)
{
  g_autofree char *path = state_path (name);
  GStatBuf status;

  g_assert_no_errno (g_stat (path, &status));
  return status.st_mode & 0777;
}

static void
test_modes (void)
{
  g_autofree char *folder = state_path (NULL);
  g_autofree char *file = state_path ("copied");
  g_autofree char *link = state_path ("link");
  g_autofree char *outside = state_path ("../outside");

  g_free (open_and_get_id ());
  g_assert_cmpuint (mode_of (NULL), ==, 0700);
  g_assert_cmpuint (mode_of ("install-seed"), ==, 0600);

  g_assert_true (g_file_set_contents (file, "", 0, NULL));
  g_assert_true (g_file_set_contents (outside, "", 0, NULL));
  g_assert_no_errno (symlink (outside, link));
  g_assert_no_errno (g_chmod (folder, 0755));
  g_assert_no_errno (g_chmod (file, 0664));
  g_assert_no_errno (g_chmod (outside, 0644));
  g_free (open_and_get_id ());
  g_assert_cmpuint (mode_of (NULL), ==, 0700);
  g_assert_cmpuint (mode_of ("copied"), ==, 0600);
  g_assert_cmpuint (mode_of ("../outside"), ==, 0644);
}

static void
test_install_id (void)
{
  g_autofree char *seed = state_path ("install-seed");
  g_autofree char *first = open_and_get_id ();
  g_autofree char *again = open_and_get_id ();
  g_autofree char *afresh = NULL;

  g_assert_true (g_regex_match_simple ("^[0-9a-f]{12}$", first, 0, 0));
  g_assert_cmpstr (again, ==, first);
  g_assert_no_errno (g_unlink (seed));
  afresh = open_and_get_id ();
  g_assert_cmpstr (afresh, !=, first);
}

static void
run_in_state_home (const char *script)
{
  const char *argv[] = {"sh", "-ec", script, NULL};
  int status;

  g_assert_true (g_spawn_sync (g_get_user_state_dir (), (char **) argv, NULL, G_SPAWN_SEARCH_PATH,
                               NULL, NULL, NULL, NULL, &status, NULL));
  g_assert_cmpint (status, ==, 0);
}

static void
assert_id_after (const char *script, const char *id, gboolean stays)
{
  g_autofree char *after = NULL;

  run_in_state_home (script);
  after = open_and_get_id ();
  g_assert_cmpint (g_str_equal (after, id), ==, stays);
}

static void
test_moves_and_copies (void)
{
  g_autofree char *id = open_and_get_id ();
  g_autofree char *copy = NULL;

  assert_id_after ("mv push-relay a; ln -s a push-relay", id, TRUE);
  assert_id_after ("mv a b; ln -s b a", id, TRUE);
  assert_id_after ("rm push-relay; cp -a b push-relay", id, FALSE);
  copy = open_and_get_id ();
  assert_id_after ("mv b c", copy, TRUE);
  assert_id_after ("rm -r push-relay; mv c push-relay", id, TRUE);
}

static void
test_held (void)
{
  g_autoptr (RelayStateFolder) holder = relay_state_folder_open (NULL);
  g_autofree char *session = g_strdup_printf ("%s, PID %d", g_get_host_name (), (int) getpid ());
  g_autoptr (GError) error = NULL;

  g_assert_nonnull (holder);
  g_assert_null (relay_state_folder_open (&error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_BUSY);
  g_assert_nonnull (strstr (error->message, session));
}

/* Takes the place of the C library's. */
int
flock (int fd, int operation)
{
  if (!g_str_has_suffix (g_test_get_path (), "/no-locks"))
    return (int) syscall (SYS_flock, fd, operation);
  errno = ENOLCK;
  return -1;
}

static void
test_no_locks (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (relay_state_folder_open (&error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED);
  g_assert_nonnull (strstr (error->message, "a link to one on a local disk"));
}

static void
test_full_disk (void)
{
  g_autofree char *before = open_and_get_id ();
  g_autofree char *after = NULL;
  struct rlimit limit;

  g_assert_no_errno (getrlimit (RLIMIT_FSIZE, &limit));
  g_assert_true (signal (SIGXFSZ, SIG_IGN) != SIG_ERR);
  g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max}));
  after = open_and_get_id ();
  g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &limit));
  g_assert_cmpstr (after, ==, before);
}

static void
test_file_in_the_way (void)
{
  g_autofree char *path = state_path (NULL);
  g_autoptr (GError) error = NULL;

  g_assert_no_errno (g_mkdir_with_parents (g_get_user_state_dir (), 0700));
  g_assert_true (g_file_set_contents (path, "", 0, NULL));
  g_assert_null (relay_state_folder_open (&error));
  g_assert_nonnull (strstr (error->message, path));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test ("/state/modes", test_modes);
  add_test ("/state/install-id", test_install_id);
  add_test ("/state/moves-and-copies", test_moves_and_copies);
  add_test ("/state/held", test_held);
  add_test ("/state/no-locks", test_no_locks);
  add_test ("/state/full-disk", test_full_disk);
  add_test ("/state/file-in-the-way", test_file_in_the_way);
  return run_tests ();
}
