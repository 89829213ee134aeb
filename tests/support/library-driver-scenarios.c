/* The driver's commands that use more than its one client. Each prints its own kind of line. */
#include "library-driver.h"

#define ROUNDS 300

static PushRelayAppList *apps;

static void
on_apps_changed (void)
{
  g_autoptr (GString) line = g_string_new (NULL);

  if (push_relay_app_list_get_error (apps)) {
    driver_print_error ("apps", push_relay_app_list_get_error (apps));
    return;
  }
  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (apps)); i++) {
    g_autoptr (PushRelayClient) client = g_list_model_get_item (G_LIST_MODEL (apps), i);

    g_string_append_printf (
        line, "%s%s=%s,%" G_GUINT64_FORMAT, i ? " " : "", push_relay_client_get_app (client),
        driver_nick (PUSH_RELAY_TYPE_STATE, push_relay_client_get_state (client)),
        push_relay_status_get_pending (push_relay_client_get_status (client)));
  }
  g_print ("apps %s\n", line->str);
}

/* Runs while the main thread owns the context that these clients belong to. */
static gpointer
work (gpointer user_data)
{
  g_autofree char *app = user_data;
  g_autoptr (GError) error = NULL;

  for (int i = 0; i < ROUNDS / 10 && !error; i++) {
    g_autoptr (PushRelayClient) client = push_relay_client_new (app, NULL);

    push_relay_client_set_focused (client, TRUE);
    push_relay_client_start_receiving (client);
    if (i % 3 > 0)
      g_free (push_relay_client_query_daemon_version_sync (client, NULL, &error));
    if (i % 3 > 1 && !error)
      push_relay_client_flush_sync (client, NULL, &error);
  }
  g_print ("worked %s\n", error ? error->message : "ok");
  return NULL;
}

static void
set_flag (gboolean *flag)
{
  *flag = TRUE;
}

static void
on_failed (PushRelayClient *client, const GError *error)
{
  driver_print_error ("failed", error);
}

/* Drops each client soon after it has begun to wait for messages. */
static void
churn (const char *app)
{
  for (int i = 0; i < ROUNDS; i++) {
    g_autoptr (PushRelayClient) client = push_relay_client_new (app, NULL);
    gboolean drained = FALSE;

    g_signal_connect_swapped (client, "drained", G_CALLBACK (set_flag), &drained);
    g_signal_connect (client, "failed", G_CALLBACK (on_failed), NULL);
    push_relay_client_start_receiving (client);
    while (!drained)
      g_main_context_iteration (NULL, TRUE);
    g_free (push_relay_client_query_daemon_version_sync (client, NULL, NULL));
    while (g_main_context_iteration (NULL, FALSE))
      continue;
  }
}

/* More than a socket holds, so that nothing later leaves the process while the bus is stopped. */
static void
fill_socket (PushRelayClient *client)
{
  g_autoptr (GDBusConnection) bus = NULL;

  g_object_get (client, "connection", &bus, NULL);
  g_dbus_connection_emit_signal (
      bus, NULL, "/", "org.example.Test", "Clog",
      g_variant_new ("(@s)", g_variant_new_take_string (g_strnfill (4 << 20, 'x'))), NULL);
}

gboolean
driver_run_scenario (PushRelayClient *client, const char *verb, GStrv words)
{
  if (g_str_equal (verb, "watch-apps")) {
    apps = push_relay_app_list_new (NULL);
    g_signal_connect (apps, "changed", on_apps_changed, NULL);
  } else if (g_str_equal (verb, "unref-apps")) {
    g_clear_object (&apps);
  } else if (g_str_equal (verb, "work")) {
    g_thread_unref (g_thread_new ("worker", work, g_strdup (words[0])));
  } else if (g_str_equal (verb, "churn")) {
    churn (words[0]);
  } else if (g_str_equal (verb, "session-bus")) {
    g_setenv ("DBUS_SESSION_BUS_ADDRESS", words[0], TRUE);
  } else if (g_str_equal (verb, "clog")) {
    fill_socket (client);
  } else {
    return FALSE;
  }
  return TRUE;
}
