/* Keeps the targets of sessions, and their subscriber rows, from one run to the next. A client that
 * still has its session does not make them again. */
#pragma once

#include "broker.h"

gboolean broker_load_targets (Broker *broker, GError **error);

/* Saves within a second, so that joining many topics does not rewrite the file for each. */
void broker_queue_save_targets (Broker *broker);

/* Writes the file if it would change, and logs a failure. */
void broker_save_targets (Broker *broker);
