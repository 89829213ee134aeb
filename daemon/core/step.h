/* The one place where an account acts. */
#pragma once

#include <glib.h>

/* The RelayTimerFunc of a RelayAccount. */
void relay_step (gpointer account);
