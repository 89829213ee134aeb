/* The user that is ready from the start, and what the broker prints once it is listening. */
#pragma once

#include "listener.h"

/* Adds the user, and leaves a good session of theirs in the state folder. */
gboolean broker_add_ready_user (Broker *broker, gboolean has_phone, GError **error);

/* These name the files that hold the secrets, never the secrets. */
void broker_print_welcome (const BrokerListener *listener);
void broker_print_json (const BrokerListener *listener);
