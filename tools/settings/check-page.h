/* The findings of `push-relay doctor`, and a sample notification. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

#define SETTINGS_TYPE_CHECK_PAGE (settings_check_page_get_type ())
G_DECLARE_FINAL_TYPE (SettingsCheckPage, settings_check_page, SETTINGS, CHECK_PAGE, GtkBox)

/* `apps` (nullable) gives the apps in the findings their names. */
GtkWidget *settings_check_page_new (PushRelayAppList *apps);
