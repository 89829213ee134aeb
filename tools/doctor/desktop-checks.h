/* Checks the desktop's services that the daemon relies on. None of this raises a prompt. */
#pragma once

#include "config/config-file.h"
#include "tools/doctor/reporter.h"

#include <gio/gio.h>

/* The notification server, and Do Not Disturb. */
void doctor_check_notifications (const DoctorReporter *reporter, GDBusConnection *bus,
                                 GCancellable *cancellable);

/* `blocks_apps`: some app cannot connect because its credential is in a locked keyring. */
void doctor_check_keyring (const DoctorReporter *reporter, GDBusConnection *bus,
                           RelayCredentialStore store, gboolean blocks_apps,
                           GCancellable *cancellable);

/* The names that the bus can start, or NULL if it does not say. */
GStrv doctor_list_activatable_names (GDBusConnection *bus, GCancellable *cancellable);
