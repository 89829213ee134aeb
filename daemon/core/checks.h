/* Checks of what callers give, with the errors that explain them. */
#pragma once

#include <glib.h>

/* `what` names the value in the error, which never quotes it. */
gboolean relay_check_length (const char *what, const char *text, gsize longest, GError **error);

/* For text that goes to the broker, which may close the shared connection over a control character
 * [MQTT 1.5.4]. Checks the length too. */
gboolean relay_check_wire_text (const char *what, const char *text, GError **error);

/* Whether one more call of `method` may wait beside `waiting` others. */
gboolean relay_check_waiting_calls (const char *method, guint waiting, GError **error);
