/* Asks whether to remove an app, and does it. */
#include "config.h"

#include "tools/settings/remove-dialog.h"

#include "tools/doctor/app-query.h"
#include "tools/settings/app-summary.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

typedef struct {
  PushRelayClient *client; /* (owned) */
  GtkWidget *button;       /* (owned) */
} Removal;

static void
removal_free (gpointer data, GClosure *closure)
{
  Removal *self = data;

  g_object_unref (self->client);
  g_object_unref (self->button);
  g_free (self);
}

/* Ending a session waits for the server. */
static void
set_busy (GtkWidget *button, gboolean busy)
{
  gtk_button_set_label (GTK_BUTTON (button), busy ? _ ("Removing…") : _ ("_Remove…"));
  gtk_widget_set_sensitive (button, !busy);
  settings_mend_button_names (button);
}

static void
finish (GtkWidget *button, const char *heading, const GError *error)
{
  if (error == NULL)
    return;
  set_busy (button, FALSE);
  if (gtk_widget_get_mapped (button))
    gtk_widget_grab_focus (button);
  settings_report_error (heading, error);
}

static void
on_signed_out (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GtkWidget) button = user_data;
  g_autoptr (GError) error = NULL;

  push_relay_client_sign_out_finish (PUSH_RELAY_CLIENT (client), result, &error);
  finish (button, _ ("Could Not Remove the App"), error);
}

static void
on_session_ended (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GtkWidget) button = user_data;
  g_autoptr (GError) error = NULL;

  if (!push_relay_client_end_session_finish (PUSH_RELAY_CLIENT (client), result, &error))
    g_prefix_error (&error, "%s\n\n",
                    _ ("The app was not removed. Try again later, or remove it without ending "
                       "the session."));
  finish (button, _ ("Could Not End the Session"), error);
}

static void
on_confirmed (AdwMessageDialog *dialog, const char *response, Removal *self)
{
  GtkWidget *end_session = adw_message_dialog_get_extra_child (dialog);

  set_busy (self->button, TRUE);
  if (end_session != NULL && gtk_check_button_get_active (GTK_CHECK_BUTTON (end_session)))
    push_relay_client_end_session (self->client, NULL, on_session_ended,
                                   g_object_ref (self->button));
  else
    push_relay_client_sign_out (self->client, NULL, on_signed_out, g_object_ref (self->button));
}

/* A check button's own label cannot wrap, which a narrow window needs. */
static GtkWidget *
end_session_choice_new (void)
{
  const char *text = _ ("Also end the session on the server, which signs you out of the app");
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "xalign", 0.0,
                                   "max-width-chars", 30, "margin-start", 6, NULL);
  GtkWidget *choice = g_object_new (GTK_TYPE_CHECK_BUTTON, "child", label, NULL);

  settings_set_accessible_label (choice, text);
  return choice;
}

void
settings_ask_to_remove (PushRelayClient *client, GtkWidget *button)
{
  PushRelayStatus *status = push_relay_client_get_status (client);
  g_autofree char *name = settings_app_dup_name (client);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (gtk_widget_get_root (button)), NULL,
      _ ("Its sign-in, topics and waiting messages are deleted from Push Relay. It gets no more "
         "messages until it signs in again.")));
  Removal *self = g_new (Removal, 1);

  *self = (Removal){g_object_ref (client), g_object_ref (button)};
  /* Translators: %s is an app's name. */
  adw_message_dialog_format_heading (dialog, _ ("Remove %s?"), name);
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "remove", _ ("_Remove"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "remove", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "cancel");
  adw_message_dialog_set_close_response (dialog, "cancel");
  if (doctor_status_is_appwrite (status) && doctor_status_get_text (status, "endpoint") != NULL)
    adw_message_dialog_set_extra_child (dialog, end_session_choice_new ());
  g_signal_connect_data (dialog, "response::remove", G_CALLBACK (on_confirmed), self, removal_free,
                         G_CONNECT_DEFAULT);
  settings_mend_button_names (dialog);
  gtk_window_present (GTK_WINDOW (dialog));
}
