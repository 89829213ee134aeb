/* The window: the list of apps, and the pages that open from it. */
#include "config.h"

#include "tools/settings/settings-window.h"

#include "tools/doctor/advice.h"
#include "tools/settings/app-page.h"
#include "tools/settings/banner.h"
#include "tools/settings/check-page.h"
#include "tools/settings/names.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

struct _SettingsWindow {
  AdwApplicationWindow parent_instance;

  PushRelayAppList *apps; /* (owned) NULL without a session bus */
  GtkWidget *banner;      /* (owned) (nullable) on the page that is shown, under its header */
  GtkListBox *list;
  SettingsAppPage *app_page; /* (nullable) in the leaflet, perhaps under the check */

  AdwLeaflet *leaflet; /* `home`, then the pages that were opened from it, in order */
  GtkWidget *home;
  GtkWidget *loading;
  AdwStatusPage *notice;
  GtkWidget *start;
  GtkWidget *overview;
  AdwPreferencesGroup *apps_group;
};

G_DEFINE_FINAL_TYPE (SettingsWindow, settings_window, ADW_TYPE_APPLICATION_WINDOW)

/* An app's row */

typedef struct {
  PushRelayClient *client; /* (owned) */
  GtkImage *icon;
  GtkImage *muted;
  GtkImage *grade;
} AppRow;

static void
update_row (AdwActionRow *row)
{
  const AppRow *self = g_object_get_data (G_OBJECT (row), "app");
  PushRelayStatus *status = push_relay_client_get_status (self->client);
  g_autoptr (DoctorFinding) summary = doctor_summarize_app (status);
  g_autofree char *name = settings_app_dup_name (self->client);
  g_autofree char *muting =
      summary->grade == DOCTOR_OK ? doctor_describe_muting (status, settings_format_time) : NULL;
  g_autoptr (GIcon) icon = settings_app_dup_icon (self->client);
  gboolean has_banner = settings_banner_explains (self->client);
  const char *state = muting != NULL ? muting : summary->sentence;

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), name);
  settings_row_set_subtitle (row, has_banner ? NULL : state);
  gtk_image_set_from_gicon (self->icon, icon);
  gtk_widget_set_visible (GTK_WIDGET (self->muted), muting != NULL && !has_banner);
  gtk_widget_set_visible (GTK_WIDGET (self->grade), summary->grade != DOCTOR_OK && !has_banner);
  settings_image_set_grade (self->grade, summary->grade);
}

static void
app_row_free (gpointer data)
{
  g_object_unref (((AppRow *) data)->client);
  g_free (data);
}

/* The subtitle says what these show, so a screen reader skips them. */
static GtkImage *
decoration_new (const char *icon_name)
{
  return g_object_new (GTK_TYPE_IMAGE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION,
                       "icon-name", icon_name, NULL);
}

static GtkWidget *
create_row (gpointer client, gpointer user_data)
{
  AdwActionRow *row = settings_text_row_new (NULL, NULL);
  AppRow *self = g_new (AppRow, 1);

  *self = (AppRow){g_object_ref (client), decoration_new (NULL),
                   decoration_new ("notifications-disabled-symbolic"), decoration_new (NULL)};
  g_object_set (row, "activatable", TRUE, "title-lines", 2, NULL);
  g_object_set_data_full (G_OBJECT (row), "app", self, app_row_free);
  gtk_image_set_pixel_size (self->icon, 32);
  gtk_widget_add_css_class (GTK_WIDGET (self->icon), "lowres-icon");
  adw_action_row_add_prefix (row, GTK_WIDGET (self->icon));
  adw_action_row_add_suffix (row, GTK_WIDGET (self->muted));
  adw_action_row_add_suffix (row, GTK_WIDGET (self->grade));
  adw_action_row_add_suffix (row, GTK_WIDGET (decoration_new ("go-next-symbolic")));
  g_signal_connect_object (client, "notify", G_CALLBACK (update_row), row, G_CONNECT_SWAPPED);
  update_row (row);
  return GTK_WIDGET (row);
}

/* Pages */

static void
drop_pages_ahead (SettingsWindow *self)
{
  GtkWidget *page;

  while (
      (page = adw_leaflet_get_adjacent_child (self->leaflet, ADW_NAVIGATION_DIRECTION_FORWARD))) {
    if (page == GTK_WIDGET (self->app_page))
      self->app_page = NULL;
    adw_leaflet_remove (self->leaflet, page);
  }
}

static void
drop_closed_pages (SettingsWindow *self)
{
  if (!adw_leaflet_get_child_transition_running (self->leaflet))
    drop_pages_ahead (self);
}

/* The check says the same in its own words. */
static void
move_banner (SettingsWindow *self, GtkWidget *page)
{
  if (self->banner == NULL || SETTINGS_IS_CHECK_PAGE (page))
    return;
  if (gtk_widget_get_parent (self->banner) != NULL)
    gtk_widget_unparent (self->banner);
  gtk_box_insert_child_after (GTK_BOX (page), self->banner, gtk_widget_get_first_child (page));
}

static void
on_page_changed (SettingsWindow *self)
{
  GtkWidget *shown = adw_leaflet_get_visible_child (self->leaflet);

  move_banner (self, shown);
  /* A screen reader would otherwise find the covered pages too. */
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (self->leaflet)); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    gtk_accessible_update_state (GTK_ACCESSIBLE (child), GTK_ACCESSIBLE_STATE_HIDDEN,
                                 child != shown, -1);
  drop_closed_pages (self);
}

static void
open_page (SettingsWindow *self, GtkWidget *page)
{
  drop_pages_ahead (self);
  settings_mend_button_names (page);
  adw_leaflet_append (self->leaflet, page);
  adw_leaflet_set_visible_child (self->leaflet, page);
  gtk_widget_grab_focus (page);
}

/* The daemon has no signal for an app that takes its messages. */
static void
refresh_shown_app (SettingsWindow *self)
{
  if (self->app_page != NULL && gtk_window_is_active (GTK_WINDOW (self)))
    settings_app_page_refresh (self->app_page);
}

static void
open_app (SettingsWindow *self, GObject *row)
{
  const AppRow *app = g_object_get_data (row, "app");
  GtkWidget *page = settings_app_page_new (app->client);

  open_page (self, page);
  self->app_page = SETTINGS_APP_PAGE (page);
  settings_app_page_refresh (self->app_page);
}

static void
open_check (GtkWidget *widget, const char *action, GVariant *parameter)
{
  SettingsWindow *self = SETTINGS_WINDOW (widget);

  if (!SETTINGS_IS_CHECK_PAGE (adw_leaflet_get_visible_child (self->leaflet)))
    open_page (self, settings_check_page_new (self->apps));
}

static void
go_back (GtkWidget *widget, const char *action, GVariant *parameter)
{
  adw_leaflet_navigate (SETTINGS_WINDOW (widget)->leaflet, ADW_NAVIGATION_DIRECTION_BACK);
}

/* Not a GtkStack, whose hidden pages a screen reader still finds. */
static void
show_view (SettingsWindow *self, GtkWidget *view)
{
  GtkWidget *views[] = {self->loading, GTK_WIDGET (self->notice), self->overview};

  if (gtk_widget_get_visible (view))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (views); i++)
    gtk_widget_set_visible (views[i], views[i] == view);
  if (adw_leaflet_get_visible_child (self->leaflet) == self->home)
    gtk_widget_child_focus (view, GTK_DIR_TAB_FORWARD);
}

static void
show_notice (SettingsWindow *self, const char *icon, const char *title, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  gtk_widget_set_visible (self->start,
                          self->apps == NULL || push_relay_app_list_get_error (self->apps) != NULL);
  adw_status_page_set_icon_name (self->notice, icon);
  adw_status_page_set_title (self->notice, title);
  adw_status_page_set_description (self->notice, markup);
  settings_set_accessible_description (self->notice, text);
  show_view (self, GTK_WIDGET (self->notice));
}

static void
show_stopped (SettingsWindow *self)
{
  show_notice (self, "dialog-warning-symbolic", _ ("Push Relay Is Not Running"),
               _ ("No messages arrive until it is started."));
}

static void
on_apps_changed (SettingsWindow *self)
{
  if (g_list_model_get_n_items (G_LIST_MODEL (self->apps)) > 0)
    show_view (self, self->overview);
  else if (push_relay_app_list_get_error (self->apps) != NULL)
    show_stopped (self);
  else
    show_notice (self, SETTINGS_APP_ID "-symbolic", _ ("No Apps Yet"),
                 _ ("Push Relay receives messages for your apps, even while they are closed. An "
                    "app that uses it appears here when you sign in to that app."));
}

static gboolean
is_listed (SettingsWindow *self, PushRelayClient *client)
{
  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (self->apps)); i++) {
    g_autoptr (PushRelayClient) listed = g_list_model_get_item (G_LIST_MODEL (self->apps), i);

    if (listed == client)
      return TRUE;
  }
  return FALSE;
}

static void
leave_removed_app (SettingsWindow *self)
{
  if (self->app_page == NULL || is_listed (self, settings_app_page_get_client (self->app_page)))
    return;
  adw_leaflet_set_visible_child (self->leaflet, self->home);
  /* The row that had the focus is gone. */
  gtk_widget_child_focus (self->overview, GTK_DIR_TAB_FORWARD);
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer user_data)
{
  g_autofree char *first = settings_app_dup_name ((PushRelayClient *) a);
  g_autofree char *second = settings_app_dup_name ((PushRelayClient *) b);

  return g_utf8_collate (first, second);
}

static void
follow_apps (SettingsWindow *self)
{
  g_autoptr (GtkSortListModel) sorted = NULL;

  self->apps = push_relay_app_list_new (NULL);
  if (self->apps == NULL) {
    show_stopped (self);
    return;
  }
  self->banner = g_object_ref_sink (settings_banner_new (self->apps));
  move_banner (self, self->home);
  sorted = gtk_sort_list_model_new (g_object_ref (G_LIST_MODEL (self->apps)),
                                    GTK_SORTER (gtk_custom_sorter_new (compare_names, NULL, NULL)));
  gtk_list_box_bind_model (self->list, G_LIST_MODEL (sorted), create_row, NULL, NULL);
  g_signal_connect_swapped (self->apps, "items-changed", G_CALLBACK (leave_removed_app), self);
  g_signal_connect_swapped (self->apps, "changed", G_CALLBACK (on_apps_changed), self);
}

static void
dispose (GObject *object)
{
  SettingsWindow *self = SETTINGS_WINDOW (object);

  if (self->apps != NULL)
    g_signal_handlers_disconnect_by_data (self->apps, self);
  g_clear_object (&self->apps);
  g_clear_object (&self->banner);
  self->app_page = NULL;
  if (self->leaflet != NULL)
    g_signal_handlers_disconnect_by_data (g_steal_pointer (&self->leaflet), self);
  G_OBJECT_CLASS (settings_window_parent_class)->dispose (object);
}

static void
settings_window_class_init (SettingsWindowClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/org/pushrelay/Settings/settings-window.ui");
  gtk_widget_class_bind_template_child (widget_class, SettingsWindow, leaflet);
  gtk_widget_class_bind_template_child (widget_class, SettingsWindow, home);
  gtk_widget_class_bind_template_child (widget_class, SettingsWindow, loading);
  gtk_widget_class_bind_template_child (widget_class, SettingsWindow, notice);
  gtk_widget_class_bind_template_child (widget_class, SettingsWindow, start);
  gtk_widget_class_bind_template_child (widget_class, SettingsWindow, overview);
  gtk_widget_class_bind_template_child (widget_class, SettingsWindow, apps_group);
  gtk_widget_class_bind_template_callback (widget_class, drop_closed_pages);
  gtk_widget_class_bind_template_callback (widget_class, on_page_changed);
  gtk_widget_class_bind_template_callback (widget_class, refresh_shown_app);
  gtk_widget_class_bind_template_callback (widget_class, settings_start_daemon);
  gtk_widget_class_install_action (widget_class, "win.check", NULL, open_check);
  gtk_widget_class_install_action (widget_class, "win.back", NULL, go_back);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "win.back", NULL);
}

static void
settings_window_init (SettingsWindow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  settings_mend_button_names (self);
  self->list = settings_group_add_list (self->apps_group);
  g_signal_connect_swapped (self->list, "row-activated", G_CALLBACK (open_app), self);
  follow_apps (self);
}

GtkWindow *
settings_window_new (GtkApplication *application)
{
  return g_object_new (SETTINGS_TYPE_WINDOW, "application", application, NULL);
}
