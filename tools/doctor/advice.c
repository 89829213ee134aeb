/* Sentences that say what to type next. */
#include "config.h"

#include "tools/doctor/advice.h"

#include "tools/doctor/app-query.h"
#include "tools/doctor/discovery.h"
#include "util/app-name.h"

#include <glib/gi18n-lib.h>

char *
doctor_command_for (const char *app, const char *subcommand)
{
  if (app == NULL || g_str_equal (app, DOCTOR_COMMAND_APP))
    return g_strdup_printf ("push-relay %s", subcommand);
  return g_strdup_printf ("push-relay %s --app %s", subcommand, app);
}

char *
doctor_advise_login (const char *app)
{
  g_autofree char *command = doctor_command_for (app, "login");

  return g_strdup_printf (_ ("To sign in, run “%s”."), command);
}

char *
doctor_advise_subscribe (PushRelayStatus *status)
{
  /* On a standard broker, a user has no topic of their own. */
  g_autofree char *command =
      doctor_command_for (push_relay_status_get_app (status),
                          doctor_status_is_appwrite (status) ? "subscribe" : "subscribe TOPIC");

  return g_strdup_printf (_ ("To get messages, run “%s”."), command);
}

const char *
doctor_advise_provider (const char *app)
{
  if (app == NULL || relay_app_name_has_id (app, DOCTOR_COMMAND_APP))
    return _ ("Sign in with --provider and the id of the project’s Appwrite push provider.");
  return _ ("The app must give the id of the project’s Appwrite push provider when it signs in.");
}

char *
doctor_advise_known_apps (void)
{
  g_auto (GStrv) ids = doctor_list_apps (NULL, NULL);
  g_autofree char *list = NULL;

  if (ids == NULL || *ids == NULL)
    return NULL;
  list = g_strjoinv (", ", ids);
  return g_strdup_printf (_ ("Known apps for --app: %s."), list);
}

char *
doctor_advise_self_hosted (const char *url)
{
  g_autofree char *likely = doctor_guess_self_hosted_url (url);

  if (likely == NULL)
    return NULL;
  return g_strdup_printf (_ ("For a self-hosted Appwrite, sign in with --push-endpoint %s."),
                          likely);
}

const char *
doctor_explain_memory (void)
{
  return _ ("The sign-in is only in memory, and will be lost when you log out.");
}

const char *
doctor_advise_memory (void)
{
  return _ ("Unlock the keyring, or set credential-store=file in ~/.config/push-relay/config.ini "
            "and sign in again.");
}
