/* An app in the list, kept up to date. */
#include "tools/settings/app-row.h"

#include "tools/settings/app-summary.h"
#include "tools/settings/widgets.h"

struct _SettingsAppRow {
  AdwActionRow parent_instance;

  PushRelayClient *client; /* (owned) */
  GtkImage *icon;
  GtkImage *muted;
  GtkImage *grade;
};

G_DEFINE_FINAL_TYPE (SettingsAppRow, settings_app_row, ADW_TYPE_ACTION_ROW)

static void
update (SettingsAppRow *self)
{
  g_auto (SettingsSummary) summary = settings_summarize (self->client);
  g_autofree char *name = settings_app_dup_name (self->client);
  g_autofree char *muting = settings_describe_muting (push_relay_client_get_status (self->client));
  g_autoptr (GIcon) icon = settings_app_dup_icon (self->client);
  gboolean is_fine = summary.grade == DOCTOR_OK;

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self), name);
  settings_row_set_subtitle (self, is_fine && muting != NULL ? muting : summary.sentence);
  gtk_image_set_from_gicon (self->icon, icon);
  gtk_widget_set_visible (GTK_WIDGET (self->muted), is_fine && muting != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->grade), !is_fine);
  settings_image_set_grade (self->grade, summary.grade);
}

static void
finalize (GObject *object)
{
  g_object_unref (SETTINGS_APP_ROW (object)->client);
  G_OBJECT_CLASS (settings_app_row_parent_class)->finalize (object);
}

static void
settings_app_row_class_init (SettingsAppRowClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
}

/* The subtitle says what these show, so a screen reader skips them. */
static GtkImage *
decoration_new (const char *icon_name)
{
  return g_object_new (GTK_TYPE_IMAGE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION,
                       "icon-name", icon_name, NULL);
}

static void
settings_app_row_init (SettingsAppRow *self)
{
  AdwActionRow *row = ADW_ACTION_ROW (self);

  self->icon = decoration_new (NULL);
  self->muted = decoration_new ("notifications-disabled-symbolic");
  self->grade = decoration_new (NULL);
  gtk_image_set_pixel_size (self->icon, 32);
  gtk_widget_add_css_class (GTK_WIDGET (self->icon), "lowres-icon");
  adw_action_row_add_prefix (row, GTK_WIDGET (self->icon));
  adw_action_row_add_suffix (row, GTK_WIDGET (self->muted));
  adw_action_row_add_suffix (row, GTK_WIDGET (self->grade));
  adw_action_row_add_suffix (row, GTK_WIDGET (decoration_new ("go-next-symbolic")));
}

GtkWidget *
settings_app_row_new (PushRelayClient *client)
{
  SettingsAppRow *self = g_object_new (SETTINGS_TYPE_APP_ROW, "use-markup", FALSE, "activatable",
                                       TRUE, "title-lines", 2, NULL);

  self->client = g_object_ref (client);
  g_signal_connect_object (client, "notify", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}

PushRelayClient *
settings_app_row_get_client (SettingsAppRow *self)
{
  return self->client;
}
