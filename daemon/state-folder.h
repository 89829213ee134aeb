/* The state folder, $XDG_STATE_HOME/push-relay: private to the user, and held by one daemon. */
#pragma once

#include <glib.h>

typedef struct RelayStateFolder RelayStateFolder;

/* Creates the folder, repairs loose modes and takes the lock. It waits briefly for a daemon that is
 * on its way out, then fails with G_IO_ERROR_BUSY. A folder that was opened before needs no room on
 * the disk. */
RelayStateFolder *relay_state_folder_open (GError **error);
void relay_state_folder_free (RelayStateFolder *self);

const char *relay_state_folder_get_path (RelayStateFolder *self);

/* 12 hex digits that stand for this folder on this machine, and reveal neither. */
const char *relay_state_folder_get_install_id (RelayStateFolder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayStateFolder, relay_state_folder_free)
