/* Work that is too long for one turn of the main loop, done in slices. */
#pragma once

#include "store/database.h"

RelayMaintenance *relay_maintenance_new (void);
void relay_maintenance_free (RelayMaintenance *maintenance);

/* Has the inboxes without an app removed, and then the log emptied. */
void relay_maintenance_start_erasing (RelayStore *self);
