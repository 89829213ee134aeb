/* What a status and its topics show only to the rest of the library. */
#pragma once

#include "push-relay.h"

/* Takes the reply to GetStatus. */
PushRelayStatus *client_status_new (const char *app, GVariant *reply);
void client_status_install_keys (GObjectClass *object_class);

/* Brings a sorted list of PushRelayTopic into line with a status's a{sv}. A topic that stays keeps
 * its object. */
void client_topics_update (GListStore *topics, GVariant *status);
