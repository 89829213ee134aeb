/* The messages that wait for an app. It takes none of them. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

#define SETTINGS_TYPE_INBOX_GROUP (settings_inbox_group_get_type ())
G_DECLARE_FINAL_TYPE (SettingsInboxGroup, settings_inbox_group, SETTINGS, INBOX_GROUP,
                      AdwPreferencesGroup)

void settings_inbox_group_set_client (SettingsInboxGroup *self, PushRelayClient *client);
