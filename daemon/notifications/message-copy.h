/* A reference-counted copy of a message, which the notifications of several apps can share. */
#pragma once

#include "core/ports/message.h"

RelayMessage *relay_message_copy_new (const RelayMessage *message);
RelayMessage *relay_message_copy_ref (RelayMessage *copy);
void relay_message_copy_unref (RelayMessage *copy);
