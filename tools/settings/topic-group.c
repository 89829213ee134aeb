/* An app's topics, each with a switch for its notifications. */
#include "config.h"

#include "tools/settings/topic-group.h"

#include "tools/settings/names.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

struct _SettingsTopicGroup {
  AdwPreferencesGroup parent_instance;

  GtkSliceListModel *shown; /* (owned) */
  GtkListBox *list;
  GtkWidget *more;
};

G_DEFINE_FINAL_TYPE (SettingsTopicGroup, settings_topic_group, ADW_TYPE_PREFERENCES_GROUP)

#define SETTINGS_TYPE_TOPIC_ROW (settings_topic_row_get_type ())
G_DECLARE_FINAL_TYPE (SettingsTopicRow, settings_topic_row, SETTINGS, TOPIC_ROW, AdwActionRow)

struct _SettingsTopicRow {
  AdwActionRow parent_instance;

  PushRelayClient *client; /* (owned) */
  PushRelayTopic *topic;   /* (owned) */
  GtkSwitch *toggle;
  guint calls; /* unanswered changes, during which the switch is ahead of the topic */
};

G_DEFINE_FINAL_TYPE (SettingsTopicRow, settings_topic_row, ADW_TYPE_ACTION_ROW)

static void on_toggled (SettingsTopicRow *self);

static void
update_row (SettingsTopicRow *self)
{
  const char *name = settings_name_topic (self->client, self->topic);
  gboolean is_denied = push_relay_topic_get_state (self->topic) == PUSH_RELAY_TOPIC_STATE_DENIED;

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self), name);
  settings_row_set_subtitle (self, is_denied ? _ ("Refused by the server") : "");
  gtk_widget_set_sensitive (
      GTK_WIDGET (self->toggle),
      !push_relay_status_get_muted (push_relay_client_get_status (self->client)));
  if (self->calls > 0)
    return;
  g_signal_handlers_block_by_func (self->toggle, on_toggled, self);
  gtk_switch_set_active (self->toggle, push_relay_options_get_notifications (
                                           push_relay_topic_get_options (self->topic)));
  g_signal_handlers_unblock_by_func (self->toggle, on_toggled, self);
}

static void
on_subscribed (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SettingsTopicRow) self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (PushRelaySubscription) subscription =
      push_relay_client_subscribe_finish (self->client, result, &error);

  self->calls--;
  if (subscription == NULL)
    update_row (self);
  settings_report_error (_ ("Could Not Change Notifications"), NULL, error);
}

/* Subscribing again changes only the options that are set. */
static void
on_toggled (SettingsTopicRow *self)
{
  g_autoptr (PushRelayOptions) options = push_relay_options_new ();
  const char *topics[] = {push_relay_topic_get_name (self->topic), NULL};
  gboolean is_on = gtk_switch_get_active (self->toggle);

  push_relay_options_set_notifications (options, is_on);
  push_relay_options_set_muted (options, !is_on);
  push_relay_options_set_wait (options, FALSE);
  self->calls++;
  push_relay_client_subscribe (self->client, topics, options, NULL, on_subscribed,
                               g_object_ref (self));
}

static void
finalize_row (GObject *object)
{
  g_object_unref (SETTINGS_TOPIC_ROW (object)->client);
  g_object_unref (SETTINGS_TOPIC_ROW (object)->topic);
  G_OBJECT_CLASS (settings_topic_row_parent_class)->finalize (object);
}

static void
settings_topic_row_class_init (SettingsTopicRowClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize_row;
}

static void
settings_topic_row_init (SettingsTopicRow *self)
{
  self->toggle = g_object_new (GTK_TYPE_SWITCH, "valign", GTK_ALIGN_CENTER, NULL);
  adw_action_row_add_suffix (ADW_ACTION_ROW (self), GTK_WIDGET (self->toggle));
  adw_action_row_set_activatable_widget (ADW_ACTION_ROW (self), GTK_WIDGET (self->toggle));
  g_signal_connect_swapped (self->toggle, "notify::active", G_CALLBACK (on_toggled), self);
}

static GtkWidget *
create_row (gpointer topic, gpointer client)
{
  SettingsTopicRow *self = g_object_new (SETTINGS_TYPE_TOPIC_ROW, "use-markup", FALSE,
                                         "title-lines", 2, "overflow", GTK_OVERFLOW_HIDDEN, NULL);

  self->client = g_object_ref (client);
  self->topic = g_object_ref (topic);
  g_signal_connect_object (client, "status-changed", G_CALLBACK (update_row), self,
                           G_CONNECT_SWAPPED);
  update_row (self);
  return GTK_WIDGET (self);
}

static void
update_group (SettingsTopicGroup *self)
{
  guint count = g_list_model_get_n_items (gtk_slice_list_model_get_model (self->shown));

  gtk_widget_set_visible (self->more, count > gtk_slice_list_model_get_size (self->shown));
}

static void
show_more (SettingsTopicGroup *self)
{
  guint size = gtk_slice_list_model_get_size (self->shown);

  gtk_slice_list_model_set_size (self->shown, size + SETTINGS_ROWS_AT_ONCE);
  gtk_widget_grab_focus (GTK_WIDGET (gtk_list_box_get_row_at_index (self->list, (int) size - 1)));
  update_group (self);
}

static void
finalize_group (GObject *object)
{
  g_clear_object (&SETTINGS_TOPIC_GROUP (object)->shown);
  G_OBJECT_CLASS (settings_topic_group_parent_class)->finalize (object);
}

static void
settings_topic_group_class_init (SettingsTopicGroupClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize_group;
}

static void
settings_topic_group_init (SettingsTopicGroup *self)
{
  AdwPreferencesGroup *group = ADW_PREFERENCES_GROUP (self);

  adw_preferences_group_set_title (group, _ ("Topics"));
  adw_preferences_group_set_description (
      group, _ ("Choose which ones show notifications. The app gets its messages either way."));
  self->list = settings_group_add_list (group);
  self->more = settings_group_add_more_button (group);
  g_signal_connect_swapped (self->more, "clicked", G_CALLBACK (show_more), self);
}

/* The user's own topic first. */
static int
compare_topics (gconstpointer a, gconstpointer b, gpointer client)
{
  PushRelayTopic *first = (PushRelayTopic *) a;
  PushRelayTopic *second = (PushRelayTopic *) b;
  int order = settings_is_own_topic (client, push_relay_topic_get_name (second)) -
              settings_is_own_topic (client, push_relay_topic_get_name (first));

  return order != 0 ? order
                    : g_utf8_collate (settings_name_topic (client, first),
                                      settings_name_topic (client, second));
}

void
settings_topic_group_set_client (SettingsTopicGroup *self, PushRelayClient *client)
{
  g_return_if_fail (self->shown == NULL);

  GtkCustomSorter *sorter =
      gtk_custom_sorter_new (compare_topics, g_object_ref (client), g_object_unref);
  GtkSortListModel *topics = gtk_sort_list_model_new (
      g_object_ref (push_relay_client_get_subscriptions (client)), GTK_SORTER (sorter));

  self->shown = gtk_slice_list_model_new (G_LIST_MODEL (topics), 0, SETTINGS_ROWS_AT_ONCE);
  gtk_list_box_bind_model (self->list, G_LIST_MODEL (self->shown), create_row, client, NULL);
  g_signal_connect_object (topics, "items-changed", G_CALLBACK (update_group), self,
                           G_CONNECT_SWAPPED);
  update_group (self);
}
