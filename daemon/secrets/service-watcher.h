/* Whether there is a Secret Service, and word of when it comes, goes or is unlocked. */
#pragma once

#include <gio/gio.h>

typedef struct RelayKeyringPresence RelayKeyringPresence;

RelayKeyringPresence *relay_keyring_presence_new (GDBusConnection *bus,
                                                  void (*changed) (gpointer user_data),
                                                  gpointer user_data);
void relay_keyring_presence_free (RelayKeyringPresence *self);

gboolean relay_keyring_presence_is_running (RelayKeyringPresence *self);
gboolean relay_keyring_presence_can_start (RelayKeyringPresence *self);

/* Whether `changed` also follows the service's collections. Off at first, because other programs'
 * use of the keyring would wake an idle daemon. */
void relay_keyring_presence_listen (RelayKeyringPresence *self, gboolean listen);
