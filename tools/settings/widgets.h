/* Small parts that several pages use. Every text given here is plain text, never markup. */
#pragma once

#include "tools/doctor/finding.h"

#include <adwaita.h>

/* How many rows a long list shows at first, and adds with each "Show More". */
#define SETTINGS_ROWS_AT_ONCE 20

AdwActionRow *settings_text_row_new (const char *title, const char *subtitle);

/* Also makes it the row's description for screen readers, which libadwaita 1.2 does not. */
void settings_row_set_subtitle (gpointer row, const char *subtitle);

/* Adds a "Show More" button below a group's rows. */
GtkWidget *settings_group_add_more_button (AdwPreferencesGroup *group);

/* Adds a list that is named after the group, and that the arrow keys can leave. */
GtkListBox *settings_group_add_list (AdwPreferencesGroup *group);

void settings_set_accessible_label (gpointer widget, const char *label);
void settings_set_accessible_description (gpointer widget, const char *description);

/* GTK 4.8 gives a button with a mnemonic the accessible name "_Show Show". This mends all such
 * buttons in `widget`. */
void settings_mend_button_names (gpointer widget);

const char *settings_name_grade (DoctorGrade grade);

/* Shows a grade by shape, colour and accessible name. */
void settings_image_set_grade (GtkImage *image, DoctorGrade grade);

/* Shows a dialog over the window, if `error` is set and the window is still open. */
void settings_report_error (const char *heading, const GError *error);
