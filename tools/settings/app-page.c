/* All about one app, kept up to date. */
#include "config.h"

#include "tools/settings/app-page.h"

#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "tools/doctor/desktop-checks.h"
#include "tools/settings/banner.h"
#include "tools/settings/inbox-group.h"
#include "tools/settings/names.h"
#include "tools/settings/topic-group.h"
#include "tools/settings/widgets.h"
#include "util/desktop-file.h"

#include <gio/gdesktopappinfo.h>
#include <glib/gi18n.h>

#define MORNING_HOUR 8
/* Until then, someone who says "tomorrow" has not slept yet and means the coming morning. */
#define END_OF_NIGHT_HOUR 4

struct _SettingsAppPage {
  GtkBox parent_instance;

  PushRelayClient *client; /* (owned) */
  DoctorRemedy offered;
  guint switchings; /* unanswered changes, during which the switch is ahead of the status */

  AdwWindowTitle *title;
  AdwActionRow *state;
  GtkImage *icon;
  GtkImage *grade;
  AdwActionRow *notice;
  GtkButton *remedy;
  GtkWidget *notifications_group;
  AdwActionRow *notifications;
  GtkSwitch *toggle;
  AdwActionRow *desktop;
  SettingsTopicGroup *topics;
  SettingsInboxGroup *inbox;
  AdwPreferencesGroup *account;
  AdwActionRow *last_message;
  AdwActionRow *server;
  AdwActionRow *user;
  AdwActionRow *cause;
  GtkWidget *stop;
};

G_DEFINE_FINAL_TYPE (SettingsAppPage, settings_app_page, GTK_TYPE_BOX)

/* Notifications */

static void on_switched (SettingsAppPage *self);

static void
show_muting (SettingsAppPage *self)
{
  g_autofree char *muting =
      doctor_describe_muting (push_relay_client_get_status (self->client), settings_format_time);

  settings_row_set_subtitle (self->notifications, muting);
  if (self->switchings > 0)
    return;
  g_signal_handlers_block_by_func (self->toggle, on_switched, self);
  gtk_switch_set_active (self->toggle, muting == NULL);
  g_signal_handlers_unblock_by_func (self->toggle, on_switched, self);
}

static void
on_muted (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SettingsAppPage) self = user_data;
  g_autoptr (GError) error = NULL;

  self->switchings--;
  if (!push_relay_client_set_muted_finish (self->client, result, &error))
    show_muting (self);
  settings_report_error (_ ("Could Not Change Notifications"), NULL, error);
}

static void
on_switched (SettingsAppPage *self)
{
  self->switchings++;
  push_relay_client_set_muted (self->client, !gtk_switch_get_active (self->toggle), NULL, on_muted,
                               g_object_ref (self));
}

static void
on_muted_for (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  push_relay_client_mute_for_finish (PUSH_RELAY_CLIENT (client), result, &error);
  settings_report_error (_ ("Could Not Change Notifications"), NULL, error);
}

static void
mute_for_an_hour (GtkWidget *widget, const char *action, GVariant *parameter)
{
  push_relay_client_mute_for (SETTINGS_APP_PAGE (widget)->client, 60 * 60, NULL, on_muted_for,
                              NULL);
}

static void
mute_until_tomorrow (GtkWidget *widget, const char *action, GVariant *parameter)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GDateTime) day =
      g_date_time_add_days (now, g_date_time_get_hour (now) < END_OF_NIGHT_HOUR ? 0 : 1);
  g_autoptr (GDateTime) morning =
      g_date_time_new_local (g_date_time_get_year (day), g_date_time_get_month (day),
                             g_date_time_get_day_of_month (day), MORNING_HOUR, 0, 0);
  guint seconds = (guint) (g_date_time_to_unix (morning) - g_date_time_to_unix (now));

  push_relay_client_mute_for (SETTINGS_APP_PAGE (widget)->client, seconds, NULL, on_muted_for,
                              NULL);
}

/* Other programs */

static void
launch (SettingsAppPage *self, GAppInfo *info, const char *failure)
{
  g_autoptr (GAppLaunchContext) context = G_APP_LAUNCH_CONTEXT (
      gdk_display_get_app_launch_context (gtk_widget_get_display (GTK_WIDGET (self))));
  g_autoptr (GError) error = NULL;

  if (info != NULL)
    g_app_info_launch (info, NULL, context, &error);
  settings_report_error (failure, NULL, error);
}

/* NULL if nothing can start it. */
static GAppInfo *
dup_app_info (SettingsAppPage *self)
{
  g_autoptr (RelayDesktopFile) file =
      relay_desktop_file_find (push_relay_client_get_app (self->client));

  return file != NULL ? (GAppInfo *) g_desktop_app_info_new_from_filename (file->path) : NULL;
}

/* The desktop's own notification settings, or NULL. */
static GAppInfo *
dup_desktop_settings (void)
{
  static const char *const programs[][3] = {
      {"GNOME", "gnome-control-center", "notifications"},
      {"KDE", "systemsettings", "kcm_notifications"},
      {"X-Cinnamon", "cinnamon-settings", "notifications"},
      {"XFCE", "xfce4-notifyd-config"},
      {"MATE", "mate-notification-properties"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (programs); i++) {
    g_autofree char *path = g_find_program_in_path (programs[i][1]);
    g_autofree char *line = g_strjoin (" ", programs[i][1], programs[i][2], NULL);

    if (path != NULL && settings_is_desktop (programs[i][0]))
      return g_app_info_create_from_commandline (
          line, NULL, G_APP_INFO_CREATE_SUPPORTS_STARTUP_NOTIFICATION, NULL);
  }
  return NULL;
}

static void
open_desktop_settings (SettingsAppPage *self)
{
  g_autoptr (GAppInfo) info = dup_desktop_settings ();

  launch (self, info, _ ("Could Not Open the Settings"));
}

static void
read_desktop_switch (GTask *task, gpointer page, gpointer app, GCancellable *cancellable)
{
  g_autoptr (GDBusConnection) bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL);

  g_task_return_pointer (task, doctor_check_desktop_switch (bus, app),
                         (GDestroyNotify) doctor_finding_free);
}

static void
on_desktop_switch (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SettingsAppPage) self = user_data;
  g_autoptr (DoctorFinding) off = g_task_propagate_pointer (G_TASK (result), NULL);
  g_autoptr (GAppInfo) info = dup_desktop_settings ();

  settings_row_set_subtitle (self->desktop, off != NULL ? off->sentence : NULL);
  gtk_list_box_row_set_activatable (GTK_LIST_BOX_ROW (self->desktop), info != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->desktop), info != NULL || off != NULL);
}

/* The state */

static void
offer_remedy (SettingsAppPage *self, DoctorRemedy remedy)
{
  g_autoptr (GAppInfo) info = remedy == DOCTOR_REMEDY_OPEN_APP ? dup_app_info (self) : NULL;

  self->offered = remedy;
  gtk_button_set_label (self->remedy, info != NULL ? _ ("Open the App") : _ ("Check Setup"));
  gtk_widget_set_visible (GTK_WIDGET (self->remedy), info != NULL || remedy == DOCTOR_REMEDY_CHECK);
}

static void
apply_remedy (SettingsAppPage *self)
{
  g_autoptr (GAppInfo) info = dup_app_info (self);

  if (self->offered == DOCTOR_REMEDY_OPEN_APP)
    launch (self, info, _ ("Could Not Open the App"));
  else
    gtk_widget_activate_action (GTK_WIDGET (self), "win.check", NULL);
}

static void
show_detail (AdwActionRow *row, const char *text)
{
  settings_row_set_subtitle (row, text);
  gtk_widget_set_visible (GTK_WIDGET (row), text != NULL);
}

/* What is amiss beside the summary, such as missed messages. Muting has a row of its own. */
static const DoctorFinding *
find_notice (GPtrArray *findings, const DoctorFinding *summary, PushRelayStatus *status)
{
  g_autofree char *muting = doctor_describe_muting (status, settings_format_time);

  for (guint i = 1; i < findings->len; i++) {
    const DoctorFinding *finding = findings->pdata[i];

    if (!g_str_equal (finding->sentence, summary->sentence) &&
        g_strcmp0 (finding->sentence, muting) != 0)
      return finding;
  }
  return NULL;
}

static void
show_state (SettingsAppPage *self, PushRelayStatus *status)
{
  static const DoctorFinding nothing = {DOCTOR_OK};
  const DoctorFinding waiting = {DOCTOR_OK, .sentence = _ ("Not receiving messages")};
  g_autoptr (GPtrArray) findings = doctor_describe_app (status, settings_format_time);
  g_autoptr (DoctorFinding) summary = doctor_summarize_app (status);
  const DoctorFinding *state = settings_banner_explains (self->client) ? &waiting : summary;
  const DoctorFinding *notice = find_notice (findings, summary, status);

  gtk_widget_set_visible (GTK_WIDGET (self->notice), notice != NULL);
  if (notice == NULL)
    notice = &nothing;
  else
    adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->notice), notice->sentence);
  settings_row_set_subtitle (self->notice, notice->cure);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->state), state->sentence);
  settings_row_set_subtitle (self->state, state->cure);
  settings_image_set_grade (self->grade, state->grade);
  gtk_widget_set_visible (GTK_WIDGET (self->grade), state->grade != DOCTOR_OK);
  offer_remedy (self, state->remedy != DOCTOR_REMEDY_NONE ? state->remedy : notice->remedy);

  g_autofree char *cause = settings_join_lines (state->detail, notice->detail);
  show_detail (self->cause, cause);
}

static void
update (SettingsAppPage *self)
{
  PushRelayStatus *status = push_relay_client_get_status (self->client);
  g_autofree char *name = settings_app_dup_name (self->client);
  g_autoptr (GIcon) icon = settings_app_dup_icon (self->client);
  gboolean can_notify = !push_relay_status_get_uninstalled (status);
  guint topics = g_list_model_get_n_items (push_relay_status_get_subscriptions (status));
  gint64 last = push_relay_status_get_last_received (status);
  g_autofree char *time = settings_format_time (last / G_USEC_PER_SEC);

  adw_window_title_set_title (self->title, name);
  settings_set_accessible_label (self, name);
  gtk_image_set_from_gicon (self->icon, icon);
  show_state (self, status);
  show_muting (self);
  gtk_widget_set_visible (self->notifications_group, can_notify);
  gtk_widget_set_visible (GTK_WIDGET (self->topics), can_notify && topics > 0);
  show_detail (self->server, doctor_status_get_text (status, "url"));
  show_detail (self->user, doctor_status_get_text (status, "user-id"));
  show_detail (self->last_message, last > 0 ? time : C_ ("last message", "None yet"));
}

/* Signing the app out */

/* Ending a session waits for the server. */
static void
set_busy (GtkWidget *button, gboolean busy)
{
  gtk_button_set_label (GTK_BUTTON (button), busy ? _ ("Stopping…") : _ ("_Stop Messages…"));
  gtk_widget_set_sensitive (button, !busy);
  settings_mend_button_names (button);
}

static void
finish (GtkWidget *button, const char *heading, const char *advice, const GError *error)
{
  if (error == NULL)
    return;
  set_busy (button, FALSE);
  if (gtk_widget_get_mapped (button))
    gtk_widget_grab_focus (button);
  settings_report_error (heading, advice, error);
}

static void
on_signed_out (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GtkWidget) button = user_data;
  g_autoptr (GError) error = NULL;

  push_relay_client_sign_out_finish (PUSH_RELAY_CLIENT (client), result, &error);
  finish (button, _ ("Could Not Stop Messages"), NULL, error);
}

static void
on_session_ended (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GtkWidget) button = user_data;
  g_autoptr (GError) error = NULL;

  push_relay_client_end_session_finish (PUSH_RELAY_CLIENT (client), result, &error);
  finish (button, _ ("Could Not End the Session"),
          _ ("Nothing has changed. Try again later, or stop messages without ending the session."),
          error);
}

static void
on_confirmed (AdwMessageDialog *dialog, const char *response, SettingsAppPage *self)
{
  GtkWidget *end_session = adw_message_dialog_get_extra_child (dialog);

  set_busy (self->stop, TRUE);
  if (end_session != NULL && gtk_check_button_get_active (GTK_CHECK_BUTTON (end_session)))
    push_relay_client_end_session (self->client, NULL, on_session_ended, g_object_ref (self->stop));
  else
    push_relay_client_sign_out (self->client, NULL, on_signed_out, g_object_ref (self->stop));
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

static void
ask_to_stop (SettingsAppPage *self)
{
  PushRelayStatus *status = push_relay_client_get_status (self->client);
  g_autofree char *name = settings_app_dup_name (self->client);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (gtk_widget_get_root (self->stop)), NULL,
      _ ("Push Relay forgets the app’s sign-in, topics and waiting messages. Nothing is "
         "uninstalled, and messages come again once the app signs in.")));

  /* Translators: %s is an app's name. */
  adw_message_dialog_format_heading (dialog, _ ("Stop Messages for %s?"), name);
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "stop", _ ("_Stop Messages"),
                                    NULL);
  adw_message_dialog_set_response_appearance (dialog, "stop", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "cancel");
  adw_message_dialog_set_close_response (dialog, "cancel");
  if (doctor_status_is_appwrite (status) && doctor_status_get_text (status, "endpoint") != NULL)
    adw_message_dialog_set_extra_child (dialog, end_session_choice_new ());
  g_signal_connect_object (dialog, "response::stop", G_CALLBACK (on_confirmed), self,
                           G_CONNECT_DEFAULT);
  settings_mend_button_names (dialog);
  gtk_window_present (GTK_WINDOW (dialog));
}

/* The page */

/* A screen reader then starts with the state, and not with "Back". */
static gboolean
grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (SETTINGS_APP_PAGE (widget)->state));
}

static void
finalize (GObject *object)
{
  g_object_unref (SETTINGS_APP_PAGE (object)->client);
  G_OBJECT_CLASS (settings_app_page_parent_class)->finalize (object);
}

static void
settings_app_page_class_init (SettingsAppPageClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = finalize;
  widget_class->grab_focus = grab_focus;
  g_type_ensure (SETTINGS_TYPE_INBOX_GROUP);
  g_type_ensure (SETTINGS_TYPE_TOPIC_GROUP);
  gtk_widget_class_set_template_from_resource (widget_class, "/org/pushrelay/Settings/app-page.ui");
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, title);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, state);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, icon);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, grade);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, remedy);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, notice);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, notifications_group);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, notifications);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, toggle);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, desktop);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, account);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, stop);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, topics);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, inbox);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, last_message);
  gtk_widget_class_bind_template_callback (widget_class, apply_remedy);
  gtk_widget_class_bind_template_callback (widget_class, ask_to_stop);
  gtk_widget_class_bind_template_callback (widget_class, on_switched);
  gtk_widget_class_bind_template_callback (widget_class, open_desktop_settings);
  gtk_widget_class_install_action (widget_class, "mute.hour", NULL, mute_for_an_hour);
  gtk_widget_class_install_action (widget_class, "mute.tomorrow", NULL, mute_until_tomorrow);
}

static void
settings_app_page_init (SettingsAppPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));

  GtkListBox *details = settings_group_add_details (self->account);
  self->server = settings_list_add_row (details, _ ("Server"), NULL);
  self->user = settings_list_add_row (details, _ ("User"), NULL);
  self->cause = settings_list_add_row (details, _ ("State"), NULL);
}

GtkWidget *
settings_app_page_new (PushRelayClient *client)
{
  SettingsAppPage *self = g_object_new (SETTINGS_TYPE_APP_PAGE, NULL);

  self->client = g_object_ref (client);
  settings_topic_group_set_client (self->topics, client);
  settings_inbox_group_set_client (self->inbox, client);
  g_signal_connect_object (client, "notify", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}

void
settings_app_page_refresh (SettingsAppPage *self)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, on_desktop_switch, g_object_ref (self));

  g_task_set_task_data (task, g_strdup (push_relay_client_get_app (self->client)), g_free);
  g_task_run_in_thread (task, read_desktop_switch);
  /* Asking would start a daemon that was stopped on purpose. */
  if (push_relay_client_get_state (self->client) != PUSH_RELAY_STATE_UNAVAILABLE)
    push_relay_client_refresh (self->client);
}

PushRelayClient *
settings_app_page_get_client (SettingsAppPage *self)
{
  return self->client;
}
