/* Messages that several apps take, stored once. */
#pragma once

#include "store/database.h"

/* Removes the shared message if nothing refers to it any more. */
void relay_messages_release (RelayStore *self, gint64 shared);
/* Likewise for all that the transaction has shared. */
void relay_messages_prepare_commit (RelayStore *self);
