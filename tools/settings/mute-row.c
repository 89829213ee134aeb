/* Says whether an app is muted, and mutes or unmutes it. */
#include "config.h"

#include "tools/settings/mute-row.h"

#include "tools/settings/app-summary.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

#define MORNING_HOUR 8
/* Until then, someone who says "tomorrow" has not slept yet and means the coming morning. */
#define END_OF_NIGHT_HOUR 4

struct _SettingsMuteRow {
  AdwActionRow parent_instance;

  PushRelayClient *client; /* (owned) */
  GtkWidget *mute;
  GtkWidget *unmute;
};

G_DEFINE_FINAL_TYPE (SettingsMuteRow, settings_mute_row, ADW_TYPE_ACTION_ROW)

static void
update (SettingsMuteRow *self)
{
  g_autofree char *muting = settings_describe_muting (push_relay_client_get_status (self->client));
  GtkWidget *shown = muting != NULL ? self->unmute : self->mute;
  GtkWidget *hidden = muting != NULL ? self->mute : self->unmute;

  settings_row_set_subtitle (self, muting != NULL ? muting : C_ ("notifications", "On"));
  gtk_widget_show (shown);
  if (gtk_widget_get_state_flags (hidden) & GTK_STATE_FLAG_FOCUS_WITHIN)
    gtk_widget_grab_focus (shown);
  gtk_widget_hide (hidden);
}

static void
on_muted (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  push_relay_client_set_muted_finish (PUSH_RELAY_CLIENT (client), result, &error);
  settings_report_error (_ ("Could Not Change Notifications"), error);
}

static void
on_muted_for (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  push_relay_client_mute_for_finish (PUSH_RELAY_CLIENT (client), result, &error);
  settings_report_error (_ ("Could Not Change Notifications"), error);
}

static void
set_muted (GtkWidget *widget, const char *action, GVariant *parameter)
{
  push_relay_client_set_muted (SETTINGS_MUTE_ROW (widget)->client, g_str_equal (action, "mute.on"),
                               NULL, on_muted, NULL);
}

static void
mute_for_an_hour (GtkWidget *widget, const char *action, GVariant *parameter)
{
  push_relay_client_mute_for (SETTINGS_MUTE_ROW (widget)->client, 60 * 60, NULL, on_muted_for,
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

  push_relay_client_mute_for (SETTINGS_MUTE_ROW (widget)->client, seconds, NULL, on_muted_for,
                              NULL);
}

static void
finalize (GObject *object)
{
  g_clear_object (&SETTINGS_MUTE_ROW (object)->client);
  G_OBJECT_CLASS (settings_mute_row_parent_class)->finalize (object);
}

static void
settings_mute_row_class_init (SettingsMuteRowClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource (widget_class, "/org/pushrelay/Settings/mute-row.ui");
  gtk_widget_class_bind_template_child (widget_class, SettingsMuteRow, mute);
  gtk_widget_class_bind_template_child (widget_class, SettingsMuteRow, unmute);
  gtk_widget_class_install_action (widget_class, "mute.hour", NULL, mute_for_an_hour);
  gtk_widget_class_install_action (widget_class, "mute.tomorrow", NULL, mute_until_tomorrow);
  gtk_widget_class_install_action (widget_class, "mute.on", NULL, set_muted);
  gtk_widget_class_install_action (widget_class, "mute.off", NULL, set_muted);
}

static void
settings_mute_row_init (SettingsMuteRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
settings_mute_row_set_client (SettingsMuteRow *self, PushRelayClient *client)
{
  g_return_if_fail (self->client == NULL);

  self->client = g_object_ref (client);
  g_signal_connect_object (client, "status-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
}
