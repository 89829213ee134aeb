/* The stored format, and the way from each version of it to the next. */
#pragma once

#include "store/database.h"

/* What this release writes; a database keeps its own as user_version. */
gint64 relay_schema_get_version (void);

/* Inside a transaction. An empty database has version 0. */
void relay_schema_migrate (RelayStore *self, gint64 from_version, gint64 to_version);
