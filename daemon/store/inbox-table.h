/* The inboxes' share of a commit. */
#pragma once

#include "store/database.h"

/* Brings the counts of the inboxes up to date, and drops what is past their limits. */
void relay_inboxes_settle (RelayStore *self);
