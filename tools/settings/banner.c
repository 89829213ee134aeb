/* The one banner for what stops every app at once. */
#include "config.h"

#include "tools/settings/banner.h"

#include "tools/doctor/advice.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

typedef struct {
  PushRelayAppList *apps; /* (owned) */
  GtkLabel *label;
  GtkWidget *button;
} Banner;

static DoctorFinding *
find_outage (PushRelayClient *client)
{
  if (push_relay_client_get_state (client) == PUSH_RELAY_STATE_UNAVAILABLE)
    return doctor_describe_stopped_daemon (NULL);
  return doctor_describe_network (push_relay_client_get_status (client));
}

gboolean
settings_banner_explains (PushRelayClient *client)
{
  g_autoptr (DoctorFinding) outage = find_outage (client);

  return outage != NULL;
}

/* The first app that the banner is about, or NULL. */
static PushRelayClient *
dup_affected (const Banner *self)
{
  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (self->apps)); i++) {
    g_autoptr (PushRelayClient) client = g_list_model_get_item (G_LIST_MODEL (self->apps), i);

    if (settings_banner_explains (client))
      return g_steal_pointer (&client);
  }
  return NULL;
}

static void
update (GtkWidget *bar)
{
  const Banner *self = g_object_get_data (G_OBJECT (bar), "banner");
  g_autoptr (PushRelayClient) client = dup_affected (self);
  g_autoptr (DoctorFinding) outage = client != NULL ? find_outage (client) : NULL;
  g_autofree char *text =
      outage != NULL ? settings_join_lines (outage->sentence, outage->cure) : NULL;

  gtk_label_set_text (self->label, text);
  gtk_widget_set_visible (bar, outage != NULL);
}

static void
on_started (GObject *client, GAsyncResult *result, gpointer data)
{
  g_autoptr (GtkWidget) button = data;
  g_autoptr (GError) error = NULL;

  g_free (
      push_relay_client_query_daemon_version_finish (PUSH_RELAY_CLIENT (client), result, &error));
  gtk_widget_set_sensitive (button, TRUE);
  settings_report_error (_ ("Could Not Start Push Relay"), NULL, error);
}

/* Any call makes the bus start it. */
void
settings_start_daemon (GtkWidget *button)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (PushRelayClient) client = push_relay_client_new (SETTINGS_APP_ID, &error);

  settings_report_error (_ ("Could Not Start Push Relay"), NULL, error);
  if (client == NULL)
    return;
  gtk_widget_set_sensitive (button, FALSE);
  push_relay_client_query_daemon_version (client, NULL, on_started, g_object_ref (button));
}

static void
on_reconnected (GObject *client, GAsyncResult *result, gpointer data)
{
  g_autoptr (GtkWidget) button = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (PushRelaySubscription) subscription =
      push_relay_client_subscribe_finish (PUSH_RELAY_CLIENT (client), result, &error);

  gtk_widget_set_sensitive (button, TRUE);
  if (subscription == NULL)
    settings_report_error (_ ("Still Offline"),
                           _ ("Check your network connection. Push Relay keeps trying."), error);
}

static void
try_again (Banner *self)
{
  g_autoptr (PushRelayClient) client = dup_affected (self);

  if (client == NULL || push_relay_client_get_state (client) == PUSH_RELAY_STATE_UNAVAILABLE) {
    settings_start_daemon (self->button);
    return;
  }

  /* A Subscribe that changes nothing, but waits for its answer, makes the daemon connect now. */
  g_auto (GStrv) topics = push_relay_status_dup_topics (push_relay_client_get_status (client));
  gtk_widget_set_sensitive (self->button, FALSE);
  push_relay_client_subscribe (client, (const char *[]){topics[0], NULL}, NULL, NULL,
                               on_reconnected, g_object_ref (self->button));
}

static void
banner_free (gpointer data)
{
  g_object_unref (((Banner *) data)->apps);
  g_free (data);
}

GtkWidget *
settings_banner_new (PushRelayAppList *apps)
{
  GtkWidget *bar =
      g_object_new (GTK_TYPE_INFO_BAR, "message-type", GTK_MESSAGE_WARNING, "visible", FALSE, NULL);
  Banner *self = g_new (Banner, 1);

  self->apps = g_object_ref (apps);
  self->label = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "xalign", 0.0, NULL);
  self->button = gtk_info_bar_add_button (GTK_INFO_BAR (bar), _ ("_Try Again"), GTK_RESPONSE_OK);
  gtk_info_bar_add_child (GTK_INFO_BAR (bar), GTK_WIDGET (self->label));
  settings_mend_button_names (bar);
  g_object_set_data_full (G_OBJECT (bar), "banner", self, banner_free);
  g_signal_connect_swapped (bar, "response", G_CALLBACK (try_again), self);
  g_signal_connect_object (apps, "changed", G_CALLBACK (update), bar, G_CONNECT_SWAPPED);
  return bar;
}
