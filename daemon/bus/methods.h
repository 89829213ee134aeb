/* The methods of org.pushrelay.Relay1. */
#pragma once

#include "bus/call.h"

/* Takes the call. `sandbox_id` is NULL for a caller that may act for any app. */
void relay_methods_dispatch (RelayCall *call, const char *sandbox_id);
