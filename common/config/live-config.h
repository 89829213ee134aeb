/* config.ini for a program that keeps running: each use sees the file as it is then. */
#pragma once

#include "config/config-file.h"

typedef struct RelayLiveConfig RelayLiveConfig;

typedef void (*RelayConfigErrorFunc) (const char *message, gpointer user_data);

/* Each new error in the file is logged and then, from the main loop, given to `report`
 * (nullable). That includes one that the file has now. */
RelayLiveConfig *relay_live_config_open (RelayConfigErrorFunc report, gpointer user_data);
void relay_live_config_free (RelayLiveConfig *self);

/* The settings of now, until the next call. A key with a bad value has its default. */
const RelayConfig *relay_live_config_read (RelayLiveConfig *self);

/* The error or else the first warning of the last read, or NULL. */
const char *relay_live_config_get_problem (RelayLiveConfig *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayLiveConfig, relay_live_config_free)
