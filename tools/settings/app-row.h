/* An app in the list, kept up to date. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

#define SETTINGS_TYPE_APP_ROW (settings_app_row_get_type ())
G_DECLARE_FINAL_TYPE (SettingsAppRow, settings_app_row, SETTINGS, APP_ROW, AdwActionRow)

GtkWidget *settings_app_row_new (PushRelayClient *client);
PushRelayClient *settings_app_row_get_client (SettingsAppRow *self);
