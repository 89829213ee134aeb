/* The check of `doctor --key-file`: sends the app's user a silent push, and follows it. */
#pragma once

#include "tools/doctor/finding.h"

/* `app` is NULL for the command's own, and `endpoint` for the one that the app signed in with. */
void cli_check_round_trip (const char *app, const char *endpoint, const char *key,
                           DoctorFindingFunc func, gpointer user_data);
