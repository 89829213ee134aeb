/* config.ini for a program that keeps running: each use sees the file as it is then. */
#pragma once

#include "config/config-file.h"

typedef struct RelayLiveConfig RelayLiveConfig;

/* Fails as relay_config_load() does. */
RelayLiveConfig *relay_live_config_new (GError **error);
void relay_live_config_free (RelayLiveConfig *self);

/* The settings of now, until the next call. While the file has an error, they are the last good
 * ones. Each new error or warning is logged once. */
const RelayConfig *relay_live_config_read (RelayLiveConfig *self);

/* The error or else the first warning of the last read, or NULL. */
const char *relay_live_config_get_problem (RelayLiveConfig *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayLiveConfig, relay_live_config_free)
