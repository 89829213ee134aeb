/* The file of targets: a group for each, named PROJECT/ID. */
#include "saved-targets.h"

#include "push-targets.h"

#include <string.h>

#define TARGETS_FILE "targets.ini"
#define ROW_PREFIX "topic."

static void
load_target (Broker *broker, GKeyFile *file, const char *group)
{
  g_auto (GStrv) ids = g_strsplit (group, "/", 2);
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);
  g_autofree char *user = g_key_file_get_string (file, group, "user", NULL);
  g_autofree char *provider = g_key_file_get_string (file, group, "provider", NULL);
  g_autofree char *identifier = g_key_file_get_string (file, group, "identifier", NULL);
  g_autofree char *session = g_key_file_get_string (file, group, "session", NULL);

  if (g_strv_length (ids) != 2 || user == NULL || identifier == NULL || session == NULL ||
      !g_key_file_has_group (broker->folder->sessions, session))
    return;

  BrokerProject *project = broker_ensure_project (broker, ids[0]);
  BrokerTarget *target = broker_target_add (
      project, ids[1], broker_project_ensure_user (project, user), provider, identifier, session);
  for (gsize i = 0; keys[i] != NULL; i++) {
    g_autofree char *row = g_key_file_get_string (file, group, keys[i], NULL);

    if (row != NULL && g_str_has_prefix (keys[i], ROW_PREFIX))
      broker_target_join (
          target, broker_project_ensure_topic (project, keys[i] + strlen (ROW_PREFIX)), row);
  }
}

gboolean
broker_load_targets (Broker *broker, GError **error)
{
  g_autofree char *path = broker_folder_build_path (broker->folder, TARGETS_FILE);
  g_autoptr (GKeyFile) file = g_key_file_new ();

  if (g_file_test (path, G_FILE_TEST_EXISTS) &&
      !g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, error)) {
    g_prefix_error (error, "Cannot read %s (delete it to remove all targets): ", path);
    return FALSE;
  }

  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (gsize i = 0; groups[i] != NULL; i++)
    load_target (broker, file, groups[i]);
  return TRUE;
}

static void
add_target (GKeyFile *file, const BrokerProject *project, const BrokerTarget *target)
{
  g_autofree char *group = g_strconcat (project->id, "/", target->id, NULL);
  GHashTableIter iter;
  gpointer topic;
  gpointer row;

  if (target->session_id == NULL || target->expired)
    return;
  g_key_file_set_string (file, group, "session", target->session_id);
  g_key_file_set_string (file, group, "identifier", target->identifier);
  g_key_file_set_string (file, group, "user", target->user->id);
  if (target->provider_id != NULL)
    g_key_file_set_string (file, group, "provider", target->provider_id);

  g_hash_table_iter_init (&iter, target->rows);
  while (g_hash_table_iter_next (&iter, &topic, &row)) {
    g_autofree char *key = g_strconcat (ROW_PREFIX, ((BrokerTopic *) topic)->name, NULL);

    g_key_file_set_string (file, group, key, row);
  }
}

static void
add_project (gpointer id, gpointer value, gpointer file)
{
  const BrokerProject *project = value;

  for (guint i = 0; i < project->targets->len; i++)
    add_target (file, project, project->targets->pdata[i]);
}

void
broker_save_targets (Broker *broker)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *saved = broker_folder_read (broker->folder, TARGETS_FILE, NULL);
  g_autoptr (GError) error = NULL;

  g_clear_handle_id (&broker->save_timer, g_source_remove);
  g_hash_table_foreach (broker->projects, add_project, file);

  g_autofree char *text = g_strstrip (g_key_file_to_data (file, NULL, NULL));
  if (!g_str_equal (text, saved != NULL ? saved : "") &&
      !broker_folder_write (broker->folder, TARGETS_FILE, text, &error))
    g_message ("Targets will not last until the next run: %s", error->message);
}

static gboolean
on_save_timer (gpointer broker)
{
  broker_save_targets (broker);
  return G_SOURCE_REMOVE;
}

void
broker_queue_save_targets (Broker *broker)
{
  if (broker->save_timer == 0)
    broker->save_timer = g_timeout_add_seconds (1, on_save_timer, broker);
}
