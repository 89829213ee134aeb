/* Tells the listener what has changed. */
#pragma once

#include "core/model.h"

void relay_status_announce (RelayApp *app);
void relay_status_announce_connections (Relay *relay);
