/* Small parts that several pages use. */
#include "config.h"

#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

static const struct {
  const char *icon;
  const char *style;
  const char *name;
} grades[] = {
    [DOCTOR_OK] = {"object-select-symbolic", "success", N_ ("Passed")},
    [DOCTOR_WARNING] = {"dialog-warning-symbolic", "warning", N_ ("Warning")},
    [DOCTOR_FAILURE] = {"dialog-error-symbolic", "error", N_ ("Problem")},
};

AdwActionRow *
settings_text_row_new (const char *title, const char *subtitle)
{
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, NULL);

  /* Not while constructing: the labels would get the texts before they get "use-markup". */
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), title != NULL ? title : "");
  settings_row_set_subtitle (row, subtitle);
  return row;
}

void
settings_row_set_subtitle (gpointer row, const char *subtitle)
{
  const char *text = subtitle != NULL ? subtitle : "";

  adw_action_row_set_subtitle (row, text);
  settings_set_accessible_description (row, text);
}

GtkWidget *
settings_group_add_more_button (AdwPreferencesGroup *group)
{
  GtkWidget *button = gtk_button_new_with_label (_ ("Show More"));

  gtk_widget_set_halign (button, GTK_ALIGN_CENTER);
  gtk_widget_set_margin_top (button, 12);
  gtk_widget_hide (button);
  adw_preferences_group_add (group, button);
  return button;
}

static gboolean
leave_list (GtkWidget *list, GtkDirectionType direction)
{
  if (direction != GTK_DIR_UP && direction != GTK_DIR_DOWN)
    return FALSE;
  return gtk_widget_child_focus (GTK_WIDGET (gtk_widget_get_root (list)),
                                 direction == GTK_DIR_UP ? GTK_DIR_TAB_BACKWARD
                                                         : GTK_DIR_TAB_FORWARD);
}

GtkListBox *
settings_group_add_list (AdwPreferencesGroup *group)
{
  GtkWidget *list = gtk_list_box_new ();

  gtk_list_box_set_selection_mode (GTK_LIST_BOX (list), GTK_SELECTION_NONE);
  gtk_widget_add_css_class (list, "boxed-list");
  settings_set_accessible_label (list, adw_preferences_group_get_title (group));
  g_signal_connect (list, "keynav-failed", G_CALLBACK (leave_list), NULL);
  adw_preferences_group_add (group, list);
  return GTK_LIST_BOX (list);
}

void
settings_set_accessible_label (gpointer widget, const char *label)
{
  gtk_accessible_update_property (widget, GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

void
settings_set_accessible_description (gpointer widget, const char *description)
{
  gtk_accessible_update_property (widget, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, description, -1);
}

void
settings_mend_button_names (gpointer widget)
{
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    settings_mend_button_names (child);
  if (GTK_IS_BUTTON (widget) && gtk_button_get_use_underline (widget))
    gtk_accessible_reset_property (widget, GTK_ACCESSIBLE_PROPERTY_LABEL);
}

const char *
settings_name_grade (DoctorGrade grade)
{
  return _ (grades[grade].name);
}

void
settings_image_set_grade (GtkImage *image, DoctorGrade grade)
{
  gtk_image_set_from_icon_name (image, grades[grade].icon);
  gtk_widget_set_css_classes (GTK_WIDGET (image), (const char *[]){grades[grade].style, NULL});
  settings_set_accessible_label (image, settings_name_grade (grade));
}

void
settings_report_error (const char *heading, const GError *error)
{
  GtkWindow *window =
      gtk_application_get_active_window (GTK_APPLICATION (g_application_get_default ()));
  GtkWidget *dialog;

  if (error == NULL || window == NULL)
    return;
  dialog = adw_message_dialog_new (window, heading, error->message);
  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Close"));
  adw_message_dialog_set_default_response (ADW_MESSAGE_DIALOG (dialog), "close");
  settings_mend_button_names (dialog);
  gtk_window_present (GTK_WINDOW (dialog));
}
