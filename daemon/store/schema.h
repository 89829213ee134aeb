/* The stored format, and the way from each version of it to the next. */
#pragma once

#include "store/database.h"

/* Parts of the step to format 2. So that signing out erases it, a table that holds anything of an
 * app has the column `app TEXT NOT NULL REFERENCES app ON DELETE CASCADE`, first in its key. */
extern const char relay_notification_format_2[];
extern const char relay_target_format_2[];

/* What this release writes; a database keeps its own as user_version. */
gint64 relay_schema_get_version (void);

/* Inside a transaction. An empty database has version 0. */
void relay_schema_migrate (RelayStore *self, gint64 from_version);
