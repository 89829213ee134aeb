/* Turns what happens on an account's links into facts. */
#pragma once

#include "core/model.h"

void relay_events_read (RelayAccount *self);
