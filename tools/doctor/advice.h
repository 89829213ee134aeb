/* Sentences that say what to type next. An `app` of NULL is the command's own. */
#pragma once

#include "push-relay.h"

/* The command line that runs `subcommand` for the app. */
char *doctor_command_for (const char *app, const char *subcommand);

char *doctor_advise_login (const char *app);
char *doctor_advise_subscribe (PushRelayStatus *status);
const char *doctor_advise_provider (const char *app);

/* For an app that is not signed in: names the apps that are, since `app` may be a typing mistake.
 * NULL if there are none. */
char *doctor_advise_known_apps (void);

/* Where a self-hosted Appwrite has its broker. NULL unless `url` is what the SDKs derive from the
 * endpoint of such a server, which means that no push endpoint was given. */
char *doctor_advise_self_hosted (const char *url);

/* What a sign-in that is only in memory means, and what to do about it. */
const char *doctor_explain_memory (void);
const char *doctor_advise_memory (void);
