/* Finding an app's desktop file, and the command in it. */
#include "util/desktop-file.h"

#include "notifier-rig.h"

static void
install (const char *name, const char *keys)
{
  g_autofree char *path =
      g_strdup_printf ("%s/applications/%s.desktop", g_get_user_data_dir (), name);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *text = g_strconcat ("[Desktop Entry]\nType=Application\n", keys, NULL);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

static void
assert_finds (const char *app, const char *id)
{
  g_autoptr (RelayDesktopFile) file = relay_desktop_file_find (app);

  g_assert_cmpstr (file != NULL ? file->id : NULL, ==, id);
}

static void
test_by_id (void)
{
  install ("games/board/chess", "Exec=/not/there");
  install ("another", "StartupWMClass=games-board-chess");
  assert_finds ("games-board-chess/work", "games-board-chess");
  assert_finds ("chess", NULL);
}

static void
test_by_window_class (void)
{
  install ("notes-a", "StartupWMClass=Notes.Beta");
  install ("notes-b", "StartupWMClass=Notes\nNoDisplay=true");
  assert_finds ("Notes", "notes-b");
  install ("notes-c", "StartupWMClass=Notes \r\n");
  assert_finds ("Notes", "notes-c");
}

static void
test_hidden (void)
{
  install ("gone", "Hidden=true\nStartupWMClass=gone");
  assert_finds ("gone", NULL);
}

static void
test_command (void)
{
  static const struct {
    const char *keys, *command;
  } cases[] = {
      {"Exec=/bin/sh %U", "/bin/sh"},
      {"Exec=/bin/sh \"a b\" \"\" 5%% $HOME --file=%f", "/bin/sh|a b||5%|$HOME|--file="},
      {"Exec=/bin/sh %i --title %c\nName=A b\nIcon=c", "/bin/sh|--icon|c|--title|A b"},
      {"Exec=/not/there", NULL},
      {"Exec=\"/bin/sh", NULL},
      {"Exec=%U", NULL},
      {"DBusActivatable=true", NULL},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (RelayDesktopFile) file = NULL;
    g_autoptr (GError) error = NULL;
    g_auto (GStrv) command = NULL;
    g_autofree char *joined = NULL;

    install ("app", cases[i].keys);
    file = relay_desktop_file_find ("app");
    command = relay_desktop_file_get_command (file, &error);
    joined = command != NULL ? g_strjoinv ("|", command) : NULL;
    g_assert_cmpstr (joined, ==, cases[i].command);
    g_assert_true ((error != NULL) == (command == NULL));
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/desktop-file/by-id", test_by_id);
  g_test_add_func ("/desktop-file/by-window-class", test_by_window_class);
  g_test_add_func ("/desktop-file/hidden", test_hidden);
  g_test_add_func ("/desktop-file/command", test_command);
  return rig_run_tests ();
}
