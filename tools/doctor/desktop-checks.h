/* Checks the desktop's services and settings that a notification depends on. None of this raises a
 * prompt. The calls on `bus` block. */
#pragma once

#include "config/config-file.h"
#include "push-relay.h"
#include "tools/doctor/finding.h"

/* The notification server, and Do Not Disturb. */
void doctor_check_notifications (const DoctorReporter *to, GDBusConnection *bus);

/* Whether a keyring is there, and whether the credentials of `apps` (PushRelayStatus) are in it. */
void doctor_check_keyring (const DoctorReporter *to, GDBusConnection *bus,
                           RelayCredentialStore store, GPtrArray *apps);

/* Whether the app's messages can be shown, and whether the desktop can start it. */
void doctor_check_presence (const DoctorReporter *to, GDBusConnection *bus,
                            PushRelayStatus *status);

/* NULL unless the app's notifications are switched off in GNOME's or Plasma's own settings, or in
 * the portals' permissions. */
DoctorFinding *doctor_check_desktop_switch (GDBusConnection *bus, const char *app);
