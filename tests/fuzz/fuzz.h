/* What libFuzzer calls, and the script that the session's target and its seeds share. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

/* A step of a session's script is one of these and an argument, a byte each. */
typedef enum {
  FUZZ_STEP_FEED, /* as many bytes follow as the argument says */
  FUZZ_STEP_WAIT,
  FUZZ_STEP_SUBSCRIBE,
  FUZZ_STEP_UNSUBSCRIBE,
  FUZZ_STEP_PUBLISH,
  FUZZ_STEP_REAUTHENTICATE,
  FUZZ_STEP_PING,
  FUZZ_STEP_DISCONNECT,
  FUZZ_N_STEPS,
} FuzzStep;

/* What goes on to D-Bus must be valid UTF-8. */
static inline void
fuzz_check_text (const char *text)
{
  g_assert_true (!text || g_utf8_validate (text, -1, NULL));
}
