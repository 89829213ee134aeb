/* All about one app, kept up to date. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

#define SETTINGS_TYPE_APP_PAGE (settings_app_page_get_type ())
G_DECLARE_FINAL_TYPE (SettingsAppPage, settings_app_page, SETTINGS, APP_PAGE, GtkBox)

GtkWidget *settings_app_page_new (PushRelayClient *client);
PushRelayClient *settings_app_page_get_client (SettingsAppPage *self);

/* Reads again what changes without a signal. */
void settings_app_page_refresh (SettingsAppPage *self);
