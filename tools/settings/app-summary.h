/* Puts an app and its state into words for someone who does not know how push works. */
#pragma once

#include "push-relay.h"
#include "tools/doctor/finding.h"

typedef enum {
  SETTINGS_REMEDY_NONE,
  SETTINGS_REMEDY_START_DAEMON,
  SETTINGS_REMEDY_OPEN_APP,
  SETTINGS_REMEDY_CHECK,
} SettingsRemedy;

typedef struct {
  DoctorGrade grade;
  char *sentence;
  char *advice; /* (nullable): what to do, and then the cause */
  SettingsRemedy remedy;
} SettingsSummary;

/* A `client` here has a status, as those of a PushRelayAppList do. */
SettingsSummary settings_summarize (PushRelayClient *client);
void settings_summary_clear (SettingsSummary *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SettingsSummary, settings_summary_clear)

char *settings_app_dup_name (PushRelayClient *client);
GIcon *settings_app_dup_icon (PushRelayClient *client);
/* NULL if it has no desktop file. */
GAppInfo *settings_app_dup_info (PushRelayClient *client);

gboolean settings_is_own_topic (PushRelayClient *client, const char *topic);
const char *settings_name_topic (PushRelayClient *client, const char *topic);

/* NULL if it is not muted. */
char *settings_describe_muting (PushRelayStatus *status);

/* Seconds since 1970 as a time of day, with the date unless it is today's. */
char *settings_format_time (gint64 seconds);
