/* Checks the core, and what the servers hold, against what the apps have been promised. */
#pragma once

#include "actors.h"

/* What must hold at every moment. */
void invariants_check (Actors *self);
/* What must hold once all has been calm for a while. */
void invariants_check_settled (Actors *self);
