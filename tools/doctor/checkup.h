/* Checks all that a message passes on this machine, for `push-relay doctor` and the settings
 * window. It changes nothing, prints nothing and sends no credential.
 *
 * Findings come in this order: the machine's; then for each broker its own, and its apps'. */
#pragma once

#include "tools/doctor/finding.h"

#include <gio/gio.h>

/* Checks `app`, or all apps for NULL. It blocks, and iterates the thread-default main context. */
void doctor_check (const char *app, GCancellable *cancellable, DoctorFindingFunc func,
                   gpointer user_data);

/* The same on a worker thread. The result is an array of DoctorFinding, and the only error is
 * G_IO_ERROR_CANCELLED. */
void doctor_check_async (const char *app, GCancellable *cancellable, GAsyncReadyCallback callback,
                         gpointer user_data);
GPtrArray *doctor_check_finish (GAsyncResult *result, GError **error);
