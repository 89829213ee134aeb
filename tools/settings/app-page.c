/* All about one app, kept up to date. */
#include "config.h"

#include "tools/settings/app-page.h"

#include "tools/doctor/app-query.h"
#include "tools/settings/app-summary.h"
#include "tools/settings/inbox-group.h"
#include "tools/settings/mute-row.h"
#include "tools/settings/remove-dialog.h"
#include "tools/settings/topic-group.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

struct _SettingsAppPage {
  GtkBox parent_instance;

  PushRelayClient *client; /* (owned) */
  SettingsRemedy offered;

  AdwWindowTitle *title;
  AdwActionRow *state;
  GtkImage *icon;
  GtkImage *grade;
  GtkButton *remedy;
  SettingsMuteRow *mute;
  SettingsTopicGroup *topics;
  SettingsInboxGroup *inbox;
  AdwActionRow *server;
  AdwActionRow *user;
  AdwActionRow *last_message;
};

G_DEFINE_FINAL_TYPE (SettingsAppPage, settings_app_page, GTK_TYPE_BOX)

static void
offer_remedy (SettingsAppPage *self, SettingsRemedy remedy)
{
  const char *titles[] = {
      [SETTINGS_REMEDY_NONE] = "",
      [SETTINGS_REMEDY_START_DAEMON] = _ ("Start Push Relay"),
      [SETTINGS_REMEDY_OPEN_APP] = _ ("Open the App"),
      [SETTINGS_REMEDY_CHECK] = _ ("Check Setup"),
  };
  g_autoptr (GAppInfo) info = settings_app_dup_info (self->client);

  self->offered =
      remedy == SETTINGS_REMEDY_OPEN_APP && info == NULL ? SETTINGS_REMEDY_NONE : remedy;
  gtk_button_set_label (self->remedy, titles[self->offered]);
  gtk_widget_set_visible (GTK_WIDGET (self->remedy), self->offered != SETTINGS_REMEDY_NONE);
}

static void
show_detail (AdwActionRow *row, const char *text)
{
  settings_row_set_subtitle (row, text);
  gtk_widget_set_visible (GTK_WIDGET (row), text != NULL);
}

static void
update (SettingsAppPage *self)
{
  PushRelayStatus *status = push_relay_client_get_status (self->client);
  g_auto (SettingsSummary) summary = settings_summarize (self->client);
  g_autofree char *name = settings_app_dup_name (self->client);
  g_autoptr (GIcon) icon = settings_app_dup_icon (self->client);
  gboolean can_notify = !push_relay_status_get_uninstalled (status);
  guint topics = g_list_model_get_n_items (push_relay_status_get_subscriptions (status));
  gint64 last = push_relay_status_get_last_received (status);
  g_autofree char *time = settings_format_time (last / G_USEC_PER_SEC);

  adw_window_title_set_title (self->title, name);
  settings_set_accessible_label (self, name);
  gtk_image_set_from_gicon (self->icon, icon);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->state), summary.sentence);
  settings_row_set_subtitle (self->state, summary.advice);
  settings_image_set_grade (self->grade, summary.grade);
  gtk_widget_set_visible (GTK_WIDGET (self->grade), summary.grade != DOCTOR_OK);
  offer_remedy (self, summary.remedy);
  gtk_widget_set_visible (GTK_WIDGET (self->mute), can_notify);
  gtk_widget_set_visible (GTK_WIDGET (self->topics), can_notify && topics > 0);
  show_detail (self->server, doctor_status_get_text (status, "url"));
  show_detail (self->user, doctor_status_get_text (status, "user-id"));
  show_detail (self->last_message, last > 0 ? time : C_ ("last message", "None yet"));
}

static void
open_app (SettingsAppPage *self)
{
  g_autoptr (GAppInfo) info = settings_app_dup_info (self->client);
  g_autoptr (GAppLaunchContext) context = G_APP_LAUNCH_CONTEXT (
      gdk_display_get_app_launch_context (gtk_widget_get_display (GTK_WIDGET (self))));
  g_autoptr (GError) error = NULL;

  if (info != NULL)
    g_app_info_launch (info, NULL, context, &error);
  settings_report_error (_ ("Could Not Open the App"), error);
}

static void
on_daemon_answered (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  g_free (
      push_relay_client_query_daemon_version_finish (PUSH_RELAY_CLIENT (client), result, &error));
  settings_report_error (_ ("Could Not Start Push Relay"), error);
}

static void
apply_remedy (SettingsAppPage *self)
{
  switch (self->offered) {
  case SETTINGS_REMEDY_START_DAEMON:
    /* Any call makes the bus start it. */
    push_relay_client_query_daemon_version (self->client, NULL, on_daemon_answered, NULL);
    break;
  case SETTINGS_REMEDY_OPEN_APP:
    open_app (self);
    break;
  case SETTINGS_REMEDY_CHECK:
    gtk_widget_activate_action (GTK_WIDGET (self), "win.check", NULL);
    break;
  case SETTINGS_REMEDY_NONE:
    break;
  }
}

static void
ask_to_remove (SettingsAppPage *self, GtkWidget *button)
{
  settings_ask_to_remove (self->client, button);
}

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
  g_type_ensure (SETTINGS_TYPE_MUTE_ROW);
  g_type_ensure (SETTINGS_TYPE_TOPIC_GROUP);
  gtk_widget_class_set_template_from_resource (widget_class, "/org/pushrelay/Settings/app-page.ui");
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, title);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, state);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, icon);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, grade);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, remedy);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, mute);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, topics);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, inbox);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, server);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, user);
  gtk_widget_class_bind_template_child (widget_class, SettingsAppPage, last_message);
  gtk_widget_class_bind_template_callback (widget_class, apply_remedy);
  gtk_widget_class_bind_template_callback (widget_class, ask_to_remove);
}

static void
settings_app_page_init (SettingsAppPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
settings_app_page_new (PushRelayClient *client)
{
  SettingsAppPage *self = g_object_new (SETTINGS_TYPE_APP_PAGE, NULL);

  self->client = g_object_ref (client);
  settings_mute_row_set_client (self->mute, client);
  settings_topic_group_set_client (self->topics, client);
  settings_inbox_group_set_client (self->inbox, client);
  g_signal_connect_object (client, "notify", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}

PushRelayClient *
settings_app_page_get_client (SettingsAppPage *self)
{
  return self->client;
}
