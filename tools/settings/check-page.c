/* The findings of `push-relay doctor`, and a sample notification. */
#include "config.h"

#include "tools/settings/check-page.h"

#include "tools/doctor/checkup.h"
#include "tools/settings/names.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

struct _SettingsCheckPage {
  GtkBox parent_instance;

  GListModel *apps;          /* (owned) (nullable) */
  GCancellable *cancellable; /* (owned) (nullable) of the latest check */
  GSList *groups;            /* those with findings, the last one first */

  AdwPreferencesPage *page;
  AdwPreferencesRow *verdict;
  GtkWidget *spinner;
  GtkImage *grade;
};

G_DEFINE_FINAL_TYPE (SettingsCheckPage, settings_check_page, GTK_TYPE_BOX)

static char *
dup_step_name (SettingsCheckPage *self, const DoctorFinding *finding)
{
  for (guint i = 0; self->apps != NULL && i < g_list_model_get_n_items (self->apps); i++) {
    g_autoptr (PushRelayClient) client = g_list_model_get_item (self->apps, i);

    if (g_str_equal (push_relay_client_get_app (client), finding->step))
      return settings_app_dup_name (client);
  }
  return g_strdup (finding->step);
}

/* Adds the findings from `first` on that have its URL, and returns the index of the next one. */
static guint
add_group (SettingsCheckPage *self, GPtrArray *findings, guint first)
{
  const char *url = ((DoctorFinding *) findings->pdata[first])->url;
  AdwPreferencesGroup *group = g_object_new (
      ADW_TYPE_PREFERENCES_GROUP, "title", url != NULL ? _ ("Server") : _ ("This Computer"), NULL);
  GtkListBox *details = settings_group_add_details (group);
  guint next = first;

  if (url != NULL)
    settings_list_add_row (details, _ ("Address"), url);
  for (; next < findings->len; next++) {
    const DoctorFinding *finding = findings->pdata[next];

    if (g_strcmp0 (finding->url, url) != 0)
      break;

    g_autofree char *title = dup_step_name (self, finding);
    g_autofree char *text = settings_join_lines (finding->sentence, finding->cure);
    g_autofree char *detail = settings_join_lines (finding->detail, finding->hint);
    adw_preferences_group_add (group,
                               GTK_WIDGET (settings_graded_row_new (finding->grade, title, text)));
    if (detail != NULL)
      settings_list_add_row (details, title, detail);
  }
  adw_preferences_page_add (self->page, group);
  self->groups = g_slist_prepend (self->groups, group);
  return next;
}

static void
show_verdict (SettingsCheckPage *self, guint failures, guint warnings)
{
  g_autofree char *text = NULL;
  DoctorGrade grade = DOCTOR_OK;

  if (failures > 0) {
    text = g_strdup_printf (ngettext ("%u problem found", "%u problems found", failures), failures);
    grade = DOCTOR_FAILURE;
  } else if (warnings > 0) {
    text = g_strdup_printf (ngettext ("%u warning", "%u warnings", warnings), warnings);
    grade = DOCTOR_WARNING;
  }
  adw_preferences_row_set_title (self->verdict, text != NULL ? text : _ ("No problems found"));
  settings_image_set_grade (self->grade, grade);
  gtk_widget_hide (self->spinner);
}

static void
on_checked (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SettingsCheckPage *self = user_data;
  g_autoptr (GPtrArray) findings = doctor_check_finish (result, NULL);
  guint counts[DOCTOR_FAILURE + 1] = {0};

  /* Cancelled, and the page may be gone. */
  if (findings == NULL)
    return;
  for (guint i = 0; i < findings->len;)
    i = add_group (self, findings, i);
  for (guint i = 0; i < findings->len; i++)
    counts[((DoctorFinding *) findings->pdata[i])->grade]++;
  show_verdict (self, counts[DOCTOR_FAILURE], counts[DOCTOR_WARNING]);
}

static void
cancel_check (SettingsCheckPage *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
}

static void
start_check (SettingsCheckPage *self)
{
  cancel_check (self);
  for (GSList *each = self->groups; each != NULL; each = each->next)
    adw_preferences_page_remove (self->page, each->data);
  g_clear_slist (&self->groups, NULL);
  adw_preferences_row_set_title (self->verdict, _ ("Checking…"));
  gtk_widget_show (self->spinner);
  self->cancellable = g_cancellable_new ();
  doctor_check_async (NULL, self->cancellable, on_checked, self);
}

static void
on_sample_shown (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);

  if (reply != NULL)
    return;
  g_dbus_error_strip_remote_error (error);
  settings_report_error (_ ("Could Not Show a Notification"), NULL, error);
}

/* To the service that the daemon uses. GNotification may pick another, and reports no failure. */
static void
show_sample (SettingsCheckPage *self)
{
  GDBusConnection *bus = g_application_get_dbus_connection (g_application_get_default ());

  if (bus == NULL)
    return;
  g_dbus_connection_call (
      bus, "org.freedesktop.Notifications", "/org/freedesktop/Notifications",
      "org.freedesktop.Notifications", "Notify",
      g_variant_new_parsed ("(%s, uint32 0, %s, %s, %s, @as [], {'desktop-entry': <%s>}, -1)",
                            _ ("Push Relay"), SETTINGS_APP_ID, _ ("Sample Notification"),
                            _ ("Messages for your apps appear like this."), SETTINGS_APP_ID),
      NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, on_sample_shown, NULL);
}

static gboolean
grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (SETTINGS_CHECK_PAGE (widget)->verdict));
}

static void
dispose (GObject *object)
{
  SettingsCheckPage *self = SETTINGS_CHECK_PAGE (object);

  cancel_check (self);
  g_clear_object (&self->apps);
  g_clear_slist (&self->groups, NULL);
  G_OBJECT_CLASS (settings_check_page_parent_class)->dispose (object);
}

static void
settings_check_page_class_init (SettingsCheckPageClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = dispose;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/org/pushrelay/Settings/check-page.ui");
  gtk_widget_class_bind_template_child (widget_class, SettingsCheckPage, page);
  gtk_widget_class_bind_template_child (widget_class, SettingsCheckPage, verdict);
  gtk_widget_class_bind_template_child (widget_class, SettingsCheckPage, spinner);
  gtk_widget_class_bind_template_child (widget_class, SettingsCheckPage, grade);
  gtk_widget_class_bind_template_callback (widget_class, start_check);
  gtk_widget_class_bind_template_callback (widget_class, show_sample);
}

static void
settings_check_page_init (SettingsCheckPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
settings_check_page_new (PushRelayAppList *apps)
{
  SettingsCheckPage *self = g_object_new (SETTINGS_TYPE_CHECK_PAGE, NULL);

  g_set_object (&self->apps, G_LIST_MODEL (apps));
  start_check (self);
  return GTK_WIDGET (self);
}
