/* Small parts that several pages use. Every text given here is plain text, never markup. */
#pragma once

#include "tools/doctor/finding.h"

#include <adwaita.h>

/* How many rows a long list shows at first, and adds with each "Show More". */
#define SETTINGS_ROWS_AT_ONCE 20

/* Stacked accents would reach into the next rows, so this one clips them. */
AdwActionRow *settings_text_row_new (const char *title, const char *subtitle);

AdwActionRow *settings_graded_row_new (DoctorGrade grade, const char *title, const char *subtitle);

/* Either may be NULL, and the result is if both are. */
char *settings_join_lines (const char *first, const char *second);

/* Also makes it the row's description for screen readers, which libadwaita 1.2 does not. */
void settings_row_set_subtitle (gpointer row, const char *subtitle);

/* Adds a "Show More" button below a group's rows. */
GtkWidget *settings_group_add_more_button (AdwPreferencesGroup *group);

/* Adds a list that is named after the group, and that the arrow keys can leave. */
GtkListBox *settings_group_add_list (AdwPreferencesGroup *group);
/* Adds such a list in a closed expander, for addresses, codes and the like. */
GtkListBox *settings_group_add_details (AdwPreferencesGroup *group);
AdwActionRow *settings_list_add_row (GtkListBox *list, const char *title, const char *subtitle);

void settings_set_accessible_label (gpointer widget, const char *label);
void settings_set_accessible_description (gpointer widget, const char *description);

/* GTK 4.8 gives a button with a mnemonic the accessible name "_Show Show". This mends all such
 * buttons in `widget`. */
void settings_mend_button_names (gpointer widget);

/* Shows a grade by shape, colour and accessible name. */
void settings_image_set_grade (GtkImage *image, DoctorGrade grade);

/* Gives an AdwMessageDialog the one button "Close", and shows it. */
void settings_present_notice (GtkWidget *dialog);

/* Shows a dialog over the window, if `error` is set and the window is still open. `advice` may
 * be NULL. */
void settings_report_error (const char *heading, const char *advice, const GError *error);
