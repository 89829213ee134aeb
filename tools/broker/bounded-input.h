/* An input stream that fails once too much has been read from it since it was last reset.
 *
 * libsoup 3.2 bounds a WebSocket frame, but not a message made of many frames. */
#pragma once

#include <gio/gio.h>

G_DECLARE_FINAL_TYPE (BrokerBoundedInput, broker_bounded_input, BROKER, BOUNDED_INPUT,
                      GFilterInputStream)

/* `base` must be pollable. The failure is G_IO_ERROR_MESSAGE_TOO_LARGE. */
BrokerBoundedInput *broker_bounded_input_new (GInputStream *base, gsize limit);
void broker_bounded_input_reset (BrokerBoundedInput *self);
