/* Reads the apps' status, for the checks and for the command. */
#pragma once

#include "push-relay.h"

/* The command's own app. */
#define DOCTOR_COMMAND_APP "org.pushrelay.Command"

/* Whether it is the command's own app, or a profile of that. */
gboolean doctor_app_is_command (const char *app);

/* A client for `app` (NULL for the command's own), once the daemon has answered with its `version`
 * (nullable). It gives up after 10 seconds, where the bus would wait minutes for a daemon that
 * cannot start. It iterates the thread-default main context. */
PushRelayClient *doctor_connect (const char *app, char **version, GError **error);

/* The ids of the apps that are signed in. */
GStrv doctor_list_apps (GCancellable *cancellable, GError **error);

/* The PushRelayStatus of `only`, or of every app for NULL, sorted by id. */
GPtrArray *doctor_query_apps (const char *only, GCancellable *cancellable, GError **error);

/* Whether it is signed in to an Appwrite project, and not to a standard broker. */
gboolean doctor_status_is_appwrite (PushRelayStatus *status);

/* Whether its credential would be lost if the daemon stopped now. */
gboolean doctor_status_is_in_memory (PushRelayStatus *status);

/* Its subscription to the user's own topic, or NULL. */
PushRelayTopic *doctor_status_dup_own_topic (PushRelayStatus *status);

/* A text from its status, or NULL if that is missing or empty. */
const char *doctor_status_get_text (PushRelayStatus *status, const char *key);
