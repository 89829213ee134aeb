/* An app's topics, each with a switch for its notifications. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

#define SETTINGS_TYPE_TOPIC_GROUP (settings_topic_group_get_type ())
G_DECLARE_FINAL_TYPE (SettingsTopicGroup, settings_topic_group, SETTINGS, TOPIC_GROUP,
                      AdwPreferencesGroup)

void settings_topic_group_set_client (SettingsTopicGroup *self, PushRelayClient *client);
