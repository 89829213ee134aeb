/* The real clock, with timers in the default main context. */
#pragma once

#include "core/ports/clock.h"

RelayClock *relay_system_clock_get (void);
