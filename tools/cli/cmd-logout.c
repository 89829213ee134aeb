/* push-relay logout: has the daemon erase an app. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/app-query.h"

#include <glib/gi18n-lib.h>

static gboolean
end_session_and_sign_out (PushRelayClient *client)
{
  g_autoptr (GError) cause = NULL;

  if (push_relay_client_end_session_sync (client, NULL, &cause))
    return TRUE;
  cli_warn ("%s", cause->message);
  cli_warn (_ ("The app is still signed in. Without --end-session, it is signed out only here."));
  return FALSE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  gboolean end_session = FALSE;
  const GOptionEntry entries[] = {
      {"end-session", 0, 0, G_OPTION_ARG_NONE, &end_session,
       N_ ("Also end the session on the server")},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) before = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (client = cli_app_new (app, error)) == NULL ||
      (before = push_relay_client_query_status_sync (client, NULL, error)) == NULL)
    return FALSE;
  if (push_relay_status_get_state (before) == PUSH_RELAY_STATE_SIGNED_OUT) {
    cli_say (_ ("Not signed in."));
    cli_app_suggest_known (app);
    return TRUE;
  }
  if (end_session ? !end_session_and_sign_out (client)
                  : !push_relay_client_sign_out_sync (client, NULL, error))
    return FALSE;

  cli_say (_ ("Signed out. The credential, subscriptions and waiting messages are erased."));
  if (end_session)
    cli_say (_ ("The session has ended on the server too."));
  else if (doctor_status_is_appwrite (before))
    cli_say (_ ("Appwrite lists the session until it expires or is deleted there."));
  return TRUE;
}

const CliSubcommand cli_subcommand_logout = {
    .name = "logout",
    .summary = N_ ("Erase the credential, subscriptions and waiting messages"),
    .examples = "  push-relay logout --end-session\n"
                "  push-relay logout --app org.example.Shop\n",
    .run = run,
};
