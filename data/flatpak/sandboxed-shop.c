/* The app of the example manifest.
 *
 *   shop PUSH-ENDPOINT PROJECT SESSION-FILE   signs in and subscribes
 *   shop                                      prints the title of each message as it comes
 */
#include <push-relay.h>

#define APP_ID "org.example.Shop"

static gboolean
sign_in (PushRelayClient *client, char **arguments, GError **error)
{
  g_autoptr (PushRelayOptions) options =
      g_object_new (PUSH_RELAY_TYPE_OPTIONS, "opened", TRUE, NULL);
  g_autoptr (PushRelayAccount) account = NULL;
  g_autoptr (PushRelaySubscription) subscription = NULL;
  g_autofree char *session = NULL;

  if (!g_file_get_contents (arguments[2], &session, NULL, error))
    return FALSE;
  account = g_object_new (PUSH_RELAY_TYPE_ACCOUNT, "push-endpoint", arguments[0], "project",
                          arguments[1], "session", session, NULL);
  if (!push_relay_client_sign_in_sync (client, account, NULL, error))
    return FALSE;
  subscription = push_relay_client_subscribe_sync (client, NULL, options, NULL, error);
  return subscription != NULL;
}

static void
on_message (PushRelayClient *client, PushRelayMessage *message, gpointer user_data)
{
  g_autofree char *title = g_strescape (push_relay_message_get_title (message) ?: "", NULL);

  g_print ("%s: %s\n", push_relay_message_is_opened (message) ? "Opened" : "Received", title);
}

static void
on_activate (GApplication *app, gpointer client)
{
  push_relay_client_start_receiving (client);
}

static int
run (PushRelayClient *client, int argc, char **argv)
{
  g_autoptr (GApplication) app = g_application_new (APP_ID, G_APPLICATION_DEFAULT_FLAGS);

  g_signal_connect (client, "message", G_CALLBACK (on_message), NULL);
  g_signal_connect (client, "opened", G_CALLBACK (on_message), NULL);
  g_signal_connect (app, "activate", G_CALLBACK (on_activate), client);
  g_application_hold (app);
  return g_application_run (app, argc, argv);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (PushRelayClient) client = push_relay_client_new (APP_ID, &error);

  if (client != NULL && argc != 4)
    return run (client, argc, argv);
  if (client != NULL && sign_in (client, argv + 1, &error))
    return 0;
  g_printerr ("%s\n", error->message);
  return 1;
}
