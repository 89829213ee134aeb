/* An app that a push wakes, and that learns which notification was clicked.
 *
 *   cc shop.c -o shop $(pkg-config --cflags --libs push-relay-1)
 *   ./shop ENDPOINT PROJECT < session-file
 *
 * signs in and exits. For the bus to start it from then on, write this into
 * ~/.local/share/dbus-1/services/org.example.Shop.service:
 *
 *   [D-BUS Service]
 *   Name=org.example.Shop
 *   Exec=/full/path/to/shop --gapplication-service
 */
#include <locale.h>
#include <push-relay.h>
#include <stdio.h>

static gboolean
sign_in (PushRelayClient *client, const char *endpoint, const char *project, GError **error)
{
  g_autoptr (PushRelayAccount) account = push_relay_account_new (endpoint, project);
  g_autoptr (PushRelayOptions) options = push_relay_options_new ();
  char session[4096];

  /* A real app has the session from its own sign-in to Appwrite. */
  push_relay_account_set_session (account, fgets (session, sizeof session, stdin));
  if (!push_relay_client_sign_in_sync (client, account, NULL, error))
    return FALSE;

  push_relay_options_set_wake (options, TRUE);
  push_relay_options_set_opened (options, TRUE);
  g_autoptr (PushRelaySubscription) own_topic =
      push_relay_client_subscribe_sync (client, NULL, options, NULL, error);
  return own_topic != NULL;
}

static void
on_message (PushRelayClient *client, PushRelayMessage *message, GApplication *app)
{
  g_autofree char *order = push_relay_message_dup_data_value (message, "orderId");

  /* Releasing restarts the time after which an app without a window exits. */
  g_application_hold (app);
  g_print ("Updating order %s\n", order ? order : "list");
  g_application_release (app);
}

static void
on_opened (PushRelayClient *client, PushRelayMessage *message)
{
  g_autofree char *order = push_relay_message_dup_data_value (message, "orderId");

  g_print ("Showing order %s\n", order ? order : "list");
}

static void
on_startup (GApplication *app, PushRelayClient *client)
{
  g_signal_connect (client, "message", G_CALLBACK (on_message), app);
  g_signal_connect (client, "opened", G_CALLBACK (on_opened), NULL);
  push_relay_client_start_receiving (client);
}

/* A click leads here, but being woken does not. */
static void
on_activate (GApplication *app)
{
  g_print ("Presenting the window\n");
  g_application_hold (app); /* as a window would */
}

int
main (int argc, char **argv)
{
  setlocale (LC_ALL, "");

  g_autoptr (GError) error = NULL;
  g_autoptr (PushRelayClient) client = push_relay_client_new ("org.example.Shop", &error);
  gboolean signing_in = argc == 3;

  if (!client || (signing_in && !sign_in (client, argv[1], argv[2], &error))) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  if (signing_in)
    return 0;

  g_autoptr (GApplication) app =
      g_application_new ("org.example.Shop", G_APPLICATION_DEFAULT_FLAGS);
  g_application_set_inactivity_timeout (app, 10 * 1000);
  g_signal_connect (app, "startup", G_CALLBACK (on_startup), client);
  g_signal_connect (app, "activate", G_CALLBACK (on_activate), NULL);
  return g_application_run (app, argc, argv);
}
