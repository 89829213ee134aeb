/* The core's answers as D-Bus values. Each GVariant is floating. */
#pragma once

#include "core/relay.h"

const char *relay_state_to_string (RelayState state);
/* a{sv} */
GVariant *relay_status_to_variant (const RelayStatus *status);
/* a(tssuxa{sv}), from RelayEntry items. */
GVariant *relay_entries_to_variant (GPtrArray *entries);
