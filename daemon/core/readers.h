/* Waiting Receive calls. */
#pragma once

#include "core/model.h"

/* Entries were committed to the app's inbox; its next step hands them out. */
void relay_readers_note_entries (RelayApp *app);
/* Answers those that have something to read, or have waited long enough. */
void relay_readers_settle (RelayApp *app);
/* Those of one caller, or all for NULL. */
void relay_readers_fail (RelayApp *app, const char *caller, const GError *error);
