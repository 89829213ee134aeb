/* Says whether an app is muted, and mutes or unmutes it. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

#define SETTINGS_TYPE_MUTE_ROW (settings_mute_row_get_type ())
G_DECLARE_FINAL_TYPE (SettingsMuteRow, settings_mute_row, SETTINGS, MUTE_ROW, AdwActionRow)

void settings_mute_row_set_client (SettingsMuteRow *self, PushRelayClient *client);
