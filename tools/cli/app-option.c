/* The app that a subcommand acts for. */
#include "config.h"

#include "app-option.h"

#include "subcommand.h"

#include <glib/gi18n-lib.h>

#define DERIVED_PREFIX "push."
#define SELF_HOSTED_PORT 8084

PushRelayClient *
cli_app_new (const char *id, GError **error)
{
  g_autoptr (GError) cause = NULL;
  PushRelayClient *client = push_relay_client_new (id != NULL ? id : CLI_DEFAULT_APP, &cause);

  if (g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT))
    cli_usage_error (error, "%s", cause->message);
  else if (cause != NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return client;
}

PushRelayClient *
cli_app_new_signed_in (const char *id, PushRelayStatus **status, GError **error)
{
  g_autoptr (PushRelayClient) client = cli_app_new (id, error);
  g_autoptr (PushRelayStatus) found = NULL;

  if (client == NULL || (found = push_relay_client_query_status_sync (client, NULL, error)) == NULL)
    return NULL;
  if (push_relay_status_get_state (found) == PUSH_RELAY_STATE_SIGNED_OUT) {
    g_autofree char *hint = cli_app_login_hint (id);

    cli_fail (error, "%s %s", _ ("Not signed in."), hint);
    return NULL;
  }
  if (status != NULL)
    *status = g_steal_pointer (&found);
  return g_steal_pointer (&client);
}

static char *
command_for (const char *id, const char *subcommand)
{
  if (id == NULL || g_str_equal (id, CLI_DEFAULT_APP))
    return g_strdup_printf ("push-relay %s", subcommand);
  return g_strdup_printf ("push-relay %s --app %s", subcommand, id);
}

char *
cli_app_login_hint (const char *id)
{
  g_autofree char *command = command_for (id, "login");

  return g_strdup_printf (_ ("To sign in, run “%s”."), command);
}

char *
cli_app_subscribe_hint (const char *id)
{
  g_autofree char *command = command_for (id, "subscribe");

  return g_strdup_printf (_ ("To get messages, run “%s”."), command);
}

static GStrv
list_apps (GError **error)
{
  g_autoptr (PushRelayClient) client = cli_app_new (NULL, error);

  return client != NULL ? push_relay_client_list_apps_sync (client, NULL, error) : NULL;
}

static int
compare_ids (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return strcmp (a, b);
}

GTree *
cli_app_query_all (const char *only, GError **error)
{
  g_autoptr (GTree) apps = g_tree_new_full (compare_ids, NULL, g_free, g_object_unref);
  g_auto (GStrv) ids =
      only != NULL ? g_strdupv ((char *[]){(char *) only, NULL}) : list_apps (error);

  if (ids == NULL)
    return NULL;
  for (GStrv id = ids; *id != NULL; id++) {
    g_autoptr (PushRelayClient) client = cli_app_new (*id, error);
    PushRelayStatus *status =
        client != NULL ? push_relay_client_query_status_sync (client, NULL, error) : NULL;

    if (status == NULL)
      return NULL;
    g_tree_insert (apps, g_strdup (*id), status);
  }
  return g_steal_pointer (&apps);
}

GStrv
cli_app_dup_denied_topics (PushRelayStatus *status)
{
  g_autoptr (GStrvBuilder) denied = g_strv_builder_new ();
  g_autoptr (GVariantIter) iter = NULL;
  GVariant *details;
  const char *topic;
  const char *state;

  g_variant_lookup (push_relay_status_get_variant (status), "subscriptions", "a{sa{sv}}", &iter);
  while (iter != NULL && g_variant_iter_loop (iter, "{&s@a{sv}}", &topic, &details)) {
    if (g_variant_lookup (details, "state", "&s", &state) && g_str_equal (state, "denied"))
      g_strv_builder_add (denied, topic);
  }
  return g_strv_builder_end (denied);
}

char *
cli_self_hosted_hint (const char *url)
{
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;
  g_autofree char *likely = NULL;

  if (host == NULL || !g_str_has_prefix (url, "ws") || g_str_has_suffix (host, ".appwrite.io") ||
      g_uri_get_port (uri) == SELF_HOSTED_PORT)
    return NULL;
  if (g_str_has_prefix (host, DERIVED_PREFIX))
    host += strlen (DERIVED_PREFIX);

  likely = g_uri_join (G_URI_FLAGS_ENCODED, "wss", NULL, host, SELF_HOSTED_PORT, "", NULL, NULL);
  return g_strdup_printf (_ ("For a self-hosted Appwrite, sign in with --push-endpoint %s."),
                          likely);
}
