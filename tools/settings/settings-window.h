/* The window: the list of apps, and the pages that open from it. */
#pragma once

#include <adwaita.h>

#define SETTINGS_TYPE_WINDOW (settings_window_get_type ())
G_DECLARE_FINAL_TYPE (SettingsWindow, settings_window, SETTINGS, WINDOW, AdwApplicationWindow)

GtkWindow *settings_window_new (GtkApplication *application);
