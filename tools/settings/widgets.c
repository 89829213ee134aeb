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
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "overflow",
                                    GTK_OVERFLOW_HIDDEN, NULL);

  /* Not while constructing: the labels would get the texts before they get "use-markup". */
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), title != NULL ? title : "");
  settings_row_set_subtitle (row, subtitle);
  return row;
}

char *
settings_join_lines (const char *first, const char *second)
{
  return first != NULL ? g_strjoin ("\n", first, second, NULL) : g_strdup (second);
}

AdwActionRow *
settings_graded_row_new (DoctorGrade grade, const char *title, const char *subtitle)
{
  AdwActionRow *row = settings_text_row_new (title, subtitle);
  g_autofree char *spoken = settings_join_lines (_ (grades[grade].name), subtitle);
  GtkWidget *image = gtk_image_new ();

  settings_image_set_grade (GTK_IMAGE (image), grade);
  settings_set_accessible_description (row, spoken);
  adw_action_row_add_prefix (row, image);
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

static GtkWidget *
list_new (const char *name)
{
  GtkWidget *list = gtk_list_box_new ();

  gtk_list_box_set_selection_mode (GTK_LIST_BOX (list), GTK_SELECTION_NONE);
  gtk_widget_add_css_class (list, "boxed-list");
  settings_set_accessible_label (list, name);
  g_signal_connect (list, "keynav-failed", G_CALLBACK (leave_list), NULL);
  return list;
}

GtkListBox *
settings_group_add_list (AdwPreferencesGroup *group)
{
  GtkWidget *list = list_new (adw_preferences_group_get_title (group));

  adw_preferences_group_add (group, list);
  return GTK_LIST_BOX (list);
}

AdwActionRow *
settings_list_add_row (GtkListBox *list, const char *title, const char *subtitle)
{
  AdwActionRow *row = settings_text_row_new (title, subtitle);

  gtk_list_box_append (list, GTK_WIDGET (row));
  return row;
}

/* Not an AdwExpanderRow, which has no name in libadwaita 1.2, and is read out while closed. */
static GtkWidget *
details_new (GtkWidget *child)
{
  GtkWidget *expander =
      g_object_new (GTK_TYPE_EXPANDER, "label", _ ("Details"), "child", child, NULL);

  gtk_widget_set_margin_top (child, 12);
  settings_set_accessible_label (expander, _ ("Details"));
  return expander;
}

GtkListBox *
settings_group_add_details (AdwPreferencesGroup *group)
{
  GtkWidget *list = list_new (_ ("Details"));
  GtkWidget *expander = details_new (list);

  gtk_widget_set_margin_top (expander, 12);
  adw_preferences_group_add (group, expander);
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

void
settings_image_set_grade (GtkImage *image, DoctorGrade grade)
{
  gtk_image_set_from_icon_name (image, grades[grade].icon);
  gtk_widget_set_css_classes (GTK_WIDGET (image), (const char *[]){grades[grade].style, NULL});
  settings_set_accessible_label (image, _ (grades[grade].name));
}

void
settings_present_notice (GtkWidget *dialog)
{
  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Close"));
  adw_message_dialog_set_default_response (ADW_MESSAGE_DIALOG (dialog), "close");
  settings_mend_button_names (dialog);
  gtk_window_present (GTK_WINDOW (dialog));
}

void
settings_report_error (const char *heading, const char *advice, const GError *error)
{
  GtkWindow *window =
      gtk_application_get_active_window (GTK_APPLICATION (g_application_get_default ()));

  if (error == NULL || window == NULL)
    return;

  GtkWidget *dialog = adw_message_dialog_new (window, heading, advice);
  GtkWidget *cause =
      g_object_new (GTK_TYPE_LABEL, "label", error->message, "wrap", TRUE, "wrap-mode",
                    PANGO_WRAP_WORD_CHAR, "max-width-chars", 30, "xalign", 0.0, NULL);
  adw_message_dialog_set_extra_child (ADW_MESSAGE_DIALOG (dialog), details_new (cause));
  settings_present_notice (dialog);
}
