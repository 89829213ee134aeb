/* The steps of the present run, printed if it aborts. */
#pragma once

#include "tests/support/fake-clock.h"

/* Also takes over the log: the core's lines join the steps, and a warning aborts. */
void trace_init (void);
void trace_begin (FakeClock *clock, guint32 seed);
void trace (const char *format, ...) G_GNUC_PRINTF (1, 2);
G_NORETURN void trace_fail (const char *format, ...) G_GNUC_PRINTF (1, 2);

#define REQUIRE(condition, ...) ((condition) ? (void) 0 : trace_fail (__VA_ARGS__))
