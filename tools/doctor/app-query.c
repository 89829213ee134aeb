/* Reads the apps' status, for the checks and for the command. */
#include "config.h"

#include "tools/doctor/app-query.h"

#include "util/app-name.h"

#include <glib/gi18n-lib.h>

#define START_SECONDS 10

gboolean
doctor_app_is_command (const char *app)
{
  return relay_app_name_has_id (app, DOCTOR_COMMAND_APP);
}

static void
on_answered (GObject *client, GAsyncResult *result, gpointer answer)
{
  *(GAsyncResult **) answer = g_object_ref (result);
}

static gboolean
on_late (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_REMOVE;
}

PushRelayClient *
doctor_connect (const char *app, char **version, GError **error)
{
  g_autoptr (PushRelayClient) client =
      push_relay_client_new (app != NULL ? app : DOCTOR_COMMAND_APP, error);
  g_autoptr (GCancellable) late = g_cancellable_new ();
  g_autoptr (GSource) timer = g_timeout_source_new_seconds (START_SECONDS);
  g_autoptr (GAsyncResult) answer = NULL;
  g_autofree char *found = NULL;

  if (client == NULL)
    return NULL;
  g_source_set_callback (timer, on_late, late, NULL);
  g_source_attach (timer, g_main_context_get_thread_default ());
  push_relay_client_query_daemon_version (client, late, on_answered, &answer);
  while (answer == NULL)
    g_main_context_iteration (g_main_context_get_thread_default (), TRUE);
  g_source_destroy (timer);

  if (g_cancellable_is_cancelled (late))
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                         _ ("Push Relay has not started, or does not answer. “journalctl --user -u "
                            "push-relay” may say why."));
  else if ((found = push_relay_client_query_daemon_version_finish (client, answer, error)) !=
               NULL &&
           version != NULL)
    *version = g_strdup (found);
  return found != NULL ? g_steal_pointer (&client) : NULL;
}

GStrv
doctor_list_apps (GCancellable *cancellable, GError **error)
{
  g_autoptr (PushRelayClient) client = doctor_connect (NULL, NULL, error);

  return client != NULL ? push_relay_client_list_apps_sync (client, cancellable, error) : NULL;
}

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return strcmp (push_relay_status_get_app (*(PushRelayStatus **) a),
                 push_relay_status_get_app (*(PushRelayStatus **) b));
}

GPtrArray *
doctor_query_apps (const char *only, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) apps = g_ptr_array_new_with_free_func (g_object_unref);
  g_auto (GStrv) ids = only != NULL ? g_strdupv ((char *[]){(char *) only, NULL})
                                    : doctor_list_apps (cancellable, error);

  if (ids == NULL)
    return NULL;
  for (GStrv id = ids; *id != NULL; id++) {
    g_autoptr (PushRelayClient) client = doctor_connect (*id, NULL, error);
    PushRelayStatus *status =
        client != NULL ? push_relay_client_query_status_sync (client, cancellable, error) : NULL;

    if (status == NULL)
      return NULL;
    g_ptr_array_add (apps, status);
  }
  g_ptr_array_sort (apps, compare_ids);
  return g_steal_pointer (&apps);
}

const char *
doctor_status_get_text (PushRelayStatus *status, const char *key)
{
  const char *text = "";

  g_variant_lookup (push_relay_status_get_variant (status), key, "&s", &text);
  return *text != '\0' ? text : NULL;
}

gboolean
doctor_status_is_appwrite (PushRelayStatus *status)
{
  return doctor_status_get_text (status, "project") != NULL;
}

gboolean
doctor_status_is_in_memory (PushRelayStatus *status)
{
  return g_strcmp0 (push_relay_status_get_credential_store (status), "memory") == 0;
}

PushRelayTopic *
doctor_status_dup_own_topic (PushRelayStatus *status)
{
  GListModel *topics = push_relay_status_get_subscriptions (status);
  g_autofree char *own = g_strconcat ("users/", push_relay_status_get_user_id (status), NULL);

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (g_str_equal (push_relay_topic_get_name (topic), own))
      return g_steal_pointer (&topic);
  }
  return NULL;
}
