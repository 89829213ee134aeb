/* GDesktopAppInfo does not serve here. It takes a file whose program is missing, as on an unplugged
 * disk, for no file. It also indexes and watches every folder for good, and notices a change only
 * some time later. */
#include "util/desktop-file.h"

#include "util/app-name.h"

#include <errno.h>

#define GROUP G_KEY_FILE_DESKTOP_GROUP
#define SUFFIX ".desktop"
#define MAX_DEPTH 8 /* links can make a loop of folders */

/* Adds id → path for the files whose ids are not taken. A subfolder's name is part of the id. */
static void
list_folder (GTree *paths, const char *folder, const char *prefix, guint depth)
{
  g_autoptr (GDir) entries = depth < MAX_DEPTH ? g_dir_open (folder, 0, NULL) : NULL;
  const char *name;

  while (entries != NULL && (name = g_dir_read_name (entries)) != NULL) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    g_autofree char *id = g_strconcat (prefix, name, "-", NULL);

    if (!g_str_has_suffix (name, SUFFIX)) {
      list_folder (paths, path, id, depth + 1);
      continue;
    }
    id[strlen (id) - strlen (SUFFIX "-")] = '\0';
    if (g_tree_lookup (paths, id) == NULL && g_utf8_validate (id, -1, NULL) &&
        g_file_test (path, G_FILE_TEST_IS_REGULAR))
      g_tree_insert (paths, g_steal_pointer (&id), g_steal_pointer (&path));
  }
}

static int
compare_ids (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return strcmp (a, b);
}

static GTree *
list_all (void)
{
  GTree *paths = g_tree_new_full (compare_ids, NULL, g_free, g_free);
  const char *const *system_folders = g_get_system_data_dirs ();

  for (const char *data = g_get_user_data_dir (); data != NULL; data = *system_folders++) {
    g_autofree char *folder = g_build_filename (data, "applications", NULL);

    list_folder (paths, folder, "", 0);
  }
  return paths;
}

/* Returns NULL if the file has no such key. Editors leave spaces at the ends of lines. */
static char *
dup_text (GKeyFile *keys, const char *key)
{
  g_autofree char *text = g_key_file_get_locale_string (keys, GROUP, key, NULL, NULL);

  return text != NULL && *g_strchomp (text) != '\0' ? g_steal_pointer (&text) : NULL;
}

static gboolean
is_set (GKeyFile *keys, const char *key)
{
  return g_key_file_get_boolean (keys, GROUP, key, NULL);
}

/* A file that lacks `wanted` is not parsed, which makes a search through all of them quick. */
static RelayDesktopFile *
load (const char *id, const char *path, const char *wanted)
{
  g_autoptr (GKeyFile) keys = g_key_file_new ();
  g_autofree char *text = NULL;
  RelayDesktopFile *self;

  if (!g_file_get_contents (path, &text, NULL, NULL) || strstr (text, wanted) == NULL ||
      !g_key_file_load_from_data (keys, text, (gsize) -1, G_KEY_FILE_NONE, NULL) ||
      is_set (keys, "Hidden"))
    return NULL;

  self = g_new (RelayDesktopFile, 1);
  *self = (RelayDesktopFile){g_strdup (id), g_strdup (path), dup_text (keys, "Name"),
                             dup_text (keys, "Icon"), g_key_file_ref (keys)};
  if (self->name == NULL)
    self->name = g_strdup (id);
  return self;
}

static RelayDesktopFile *
find_by_window_class (GTree *paths, const char *id)
{
  g_autoptr (RelayDesktopFile) not_displayed = NULL;

  for (GTreeNode *node = g_tree_node_first (paths); node != NULL; node = g_tree_node_next (node)) {
    g_autoptr (RelayDesktopFile) file = load (g_tree_node_key (node), g_tree_node_value (node), id);
    g_autofree char *class = file != NULL ? dup_text (file->keys, "StartupWMClass") : NULL;

    if (class == NULL || !g_str_equal (class, id))
      continue;
    if (!is_set (file->keys, "NoDisplay"))
      return g_steal_pointer (&file);
    if (not_displayed == NULL)
      not_displayed = g_steal_pointer (&file);
  }
  return g_steal_pointer (&not_displayed);
}

RelayDesktopFile *
relay_desktop_file_find (const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);
  g_autoptr (GTree) paths = list_all ();
  const char *path = g_tree_lookup (paths, id);
  RelayDesktopFile *file = path != NULL ? load (id, path, "[" GROUP "]") : NULL;

  return file != NULL ? file : find_by_window_class (paths, id);
}

void
relay_desktop_file_free (RelayDesktopFile *self)
{
  g_free (self->id);
  g_free (self->path);
  g_free (self->name);
  g_free (self->icon);
  g_key_file_unref (self->keys);
  g_free (self);
}

/* The field codes for documents stand for nothing, and a word that was only such a code goes. */
static void
add_word (const RelayDesktopFile *self, GStrvBuilder *command, const char *word)
{
  g_autoptr (GString) expanded = g_string_new (NULL);

  if (g_str_equal (word, "%i") && self->icon != NULL)
    g_strv_builder_add_many (command, "--icon", self->icon, NULL);
  for (const char *at = word; *at != '\0'; at++) {
    if (*at != '%' || at[1] == '\0' || *++at == '%')
      g_string_append_c (expanded, *at);
    else if (*at == 'c' || *at == 'k')
      g_string_append (expanded, *at == 'c' ? self->name : self->path);
  }
  if (expanded->len > 0 || *word == '\0')
    g_strv_builder_add (command, expanded->str);
}

GStrv
relay_desktop_file_get_command (const RelayDesktopFile *self, GError **error)
{
  g_autofree char *line = dup_text (self->keys, "Exec");
  g_autofree char *terminal = g_find_program_in_path ("xdg-terminal-exec");
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;
  g_auto (GStrv) command = NULL;
  char *program;

  if (!g_shell_parse_argv (line != NULL ? line : "", NULL, &words, error))
    return NULL;
  if (is_set (self->keys, "Terminal") && terminal != NULL)
    g_strv_builder_add (builder, terminal);
  else if (is_set (self->keys, "Terminal"))
    g_strv_builder_add_many (builder, "x-terminal-emulator", "-e", NULL);
  for (char **word = words; *word != NULL; word++)
    add_word (self, builder, *word);
  command = g_strv_builder_end (builder);

  program = command[0] != NULL ? g_find_program_in_path (command[0]) : NULL;
  if (program == NULL) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s: %s",
                 command[0] != NULL ? command[0] : words[0], g_strerror (ENOENT));
    return NULL;
  }
  g_free (command[0]);
  command[0] = program;
  return g_steal_pointer (&command);
}
