/* The one mapping from an app's status to sentences, for the command and the settings window. */
#pragma once

#include "push-relay.h"
#include "tools/doctor/finding.h"

/* Puts seconds since 1970 into words. */
typedef char *(*DoctorTimeFunc) (gint64 seconds);

/* The DoctorTimeFunc for a terminal: "2026-03-05 14:30". */
char *doctor_format_time (gint64 seconds);

/* An array of DoctorFinding: the app's state first, then whatever else is amiss. */
GPtrArray *doctor_describe_app (PushRelayStatus *status, DoctorTimeFunc format_time);

/* The one of those that stands for the app in a list. If it is minor, its grade is DOCTOR_OK. */
DoctorFinding *doctor_summarize_app (PushRelayStatus *status);

/* "Muted", with any end; NULL if it is not. */
char *doctor_describe_muting (PushRelayStatus *status, DoctorTimeFunc format_time);

/* These two explain every app at once, and take the place of each app's own state. `cause` may be
 * NULL. The second is NULL unless the app is offline because the computer is. */
DoctorFinding *doctor_describe_stopped_daemon (const GError *cause);
DoctorFinding *doctor_describe_network (PushRelayStatus *status);

/* What to type next. An `app` of NULL is the command's own. */
char *doctor_advise_command (const char *format, const char *app, const char *subcommand);
char *doctor_advise_login (const char *app);
char *doctor_advise_subscribe (PushRelayStatus *status);
const char *doctor_advise_provider (const char *app);

/* For an app that is not signed in: names the apps that are, since it may be a typing mistake.
 * NULL if there are none. */
char *doctor_advise_known_apps (void);
