/* The state folder, $XDG_STATE_HOME/push-relay: private to the user, and held by one daemon. */
#pragma once

#include <glib.h>

typedef struct RelayStateFolder RelayStateFolder;

/* Creates the folder, repairs loose modes and takes the lock. If another daemon has that, it fails
 * with G_IO_ERROR_BUSY, and names that one's session. A folder that was opened before needs no room
 * on the disk. */
RelayStateFolder *relay_state_folder_open (GError **error);
void relay_state_folder_free (RelayStateFolder *self);

const char *relay_state_folder_get_path (RelayStateFolder *self);

/* 12 hex digits that stand for this folder on this machine, and reveal neither. They stay when it
 * is renamed or reached through a link. A copy gets its own while the original exists. */
const char *relay_state_folder_get_install_id (RelayStateFolder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayStateFolder, relay_state_folder_free)
