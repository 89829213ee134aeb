/* Tells an app, or else the person, what needs their attention. */
#pragma once

#include "core/model.h"

void relay_reminders_settle (RelayApp *app);
/* The app has shown that it is running. */
void relay_reminders_note_presence (RelayApp *app);
void relay_reminders_note_new_credential (RelayApp *app);
