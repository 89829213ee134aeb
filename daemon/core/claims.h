/* Waiting Subscribe calls. */
#pragma once

#include "core/model.h"

/* Takes the topics. The claim waits only if `wait`; otherwise it is stored at once. */
void relay_claims_add (RelayApp *app, GPtrArray *topics, const RelayTopicChange *change,
                       gboolean wait, RelaySubscribeFunc done, gpointer user_data);

/* Answers those whose outcome is known. */
void relay_claims_settle (RelayApp *app);

void relay_claims_fail_all (RelayApp *app, const GError *error);
/* Cancels those that wait on a topic in the set. */
void relay_claims_cancel (RelayApp *app, GHashTable *topics);
void relay_claims_rename_topic (RelayApp *app, const char *from, const char *to);
