/* The app that a subcommand acts for. */
#include "config.h"

#include "app-option.h"

#include "appwrite/endpoint.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "util/app-name.h"

#include <glib/gi18n-lib.h>

#define POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

gboolean
cli_app_check_id (const char *id, GError **error)
{
  g_autofree char *known = NULL;

  if (id == NULL || relay_app_name_is_valid (id))
    return TRUE;
  known = doctor_advise_known_apps ();
  return cli_usage_error (error, "%s%s%s", _ ("--app takes an app id, such as org.example.Shop."),
                          known != NULL ? " " : "", known != NULL ? known : "");
}

PushRelayClient *
cli_app_new (const char *id, GError **error)
{
  if (!cli_app_check_id (id, error))
    return NULL;
  return doctor_connect (id, NULL, error);
}

static void
fail_as_signed_out (const char *id, GError **error)
{
  g_autofree char *known = doctor_advise_known_apps ();
  g_autofree char *login = doctor_advise_login (id);

  if (known == NULL)
    cli_fail (error, "%s %s", _ ("Not signed in."), login);
  else if (id == NULL)
    cli_fail (error, "%s %s %s", _ ("Not signed in."), login, known);
  else
    cli_fail (error, _ ("No app %s is signed in. %s"), id, known);
}

PushRelayClient *
cli_app_new_signed_in (const char *id, PushRelayStatus **status, GError **error)
{
  g_autoptr (PushRelayClient) client = cli_app_new (id, error);
  g_autoptr (PushRelayStatus) found = NULL;

  if (client == NULL || (found = push_relay_client_query_status_sync (client, NULL, error)) == NULL)
    return NULL;
  if (push_relay_status_get_state (found) == PUSH_RELAY_STATE_SIGNED_OUT) {
    fail_as_signed_out (id, error);
    return NULL;
  }
  if (status != NULL)
    *status = g_steal_pointer (&found);
  return g_steal_pointer (&client);
}

PushRelayStatus *
cli_app_find_sign_in (PushRelayClient *client)
{
  PushRelayStatus *status =
      client != NULL ? push_relay_client_query_status_sync (client, NULL, NULL) : NULL;

  if (status != NULL && push_relay_status_get_state (status) == PUSH_RELAY_STATE_SIGNED_OUT)
    g_clear_object (&status);
  return status;
}

gboolean
cli_app_has_endpoint (PushRelayStatus *status, const char *endpoint)
{
  g_autofree char *normal = endpoint != NULL ? appwrite_endpoint_normalize (endpoint, NULL) : NULL;

  return endpoint == NULL ||
         (normal != NULL && g_strcmp0 (normal, push_relay_status_get_endpoint (status)) == 0);
}

void
cli_app_suggest_known (const char *id)
{
  g_autofree char *known = id != NULL ? doctor_advise_known_apps () : NULL;

  if (known != NULL)
    cli_say ("%s", known);
}

/* It polls, as no signal announces a change of `credential-store` or `last-received`. */
PushRelayStatus *
cli_app_wait_for_status (PushRelayClient *client, CliStatusFunc is_awaited, gpointer user_data,
                         GTimeSpan timeout, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + timeout;

  for (;;) {
    PushRelayStatus *status = push_relay_client_query_status_sync (client, NULL, error);

    if (status == NULL || is_awaited (status, user_data) || g_get_monotonic_time () >= deadline)
      return status;
    g_object_unref (status);
    g_usleep (POLL_INTERVAL);
  }
}

gboolean
cli_inbox_read (PushRelayClient *client, guint64 after, CliEntryFunc func, gpointer user_data,
                GError **error)
{
  for (;;) {
    g_autoptr (GPtrArray) page = push_relay_client_peek_sync (client, after, 0, NULL, error);

    if (page == NULL || page->len == 0)
      return page != NULL;
    for (guint i = 0; i < page->len; i++) {
      if (!func (page->pdata[i], user_data, error))
        return FALSE;
      after = push_relay_message_get_entry_id (page->pdata[i]);
    }
  }
}
