/* Checks of what callers give, with the errors that explain them. */
#pragma once

#include "push-relay-error.h"

/* Sets `error`, and returns FALSE. */
gboolean relay_fail (GError **error, PushRelayError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
#define relay_refuse(error, ...) relay_fail (error, PUSH_RELAY_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

/* `ID` or `ID/profile`. */
gboolean relay_check_app_name (const char *name, GError **error);

/* `what` names the value in the error, which never quotes it. */
gboolean relay_check_length (const char *what, const char *text, gsize longest, GError **error);

/* For text that goes to the broker, which may close the shared connection over a control character
 * [MQTT 1.5.4]. Checks the length too. */
gboolean relay_check_wire_text (const char *what, const char *text, GError **error);

/* It may have wildcards. */
gboolean relay_check_topic (const char *topic, GError **error);

/* Whether one more call of `method` may wait beside `waiting` others. */
gboolean relay_check_waiting_calls (const char *method, guint waiting, GError **error);
