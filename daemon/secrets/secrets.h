/* The daemon's secret store: the desktop's keyring, private files, or whichever of them there is.
 */
#pragma once

#include "config/live-config.h"
#include "core/ports/secret-store.h"

#include <gio/gio.h>

/* `config` must outlive it. `bus` is the shared session connection, which libsecret uses too.
 * `changed` is called from the main loop whenever get() or locate() may answer differently. */
RelaySecretStore *relay_secret_store_new (RelayLiveConfig *config, const char *state_path,
                                          GDBusConnection *bus,
                                          void (*changed) (gpointer user_data), gpointer user_data);
void relay_secret_store_free (RelaySecretStore *secrets);

/* Ends when the writes and erasures so far are done or wait for the person, or after 5 s of a hung
 * keyring. Fails with PUSH_RELAY_ERROR_STORAGE_FAILED if one of the writes was rejected; that
 * secret stays in memory and is tried again. */
void relay_secret_store_flush_async (RelaySecretStore *secrets, GAsyncReadyCallback callback,
                                     gpointer user_data);
gboolean relay_secret_store_flush_finish (RelaySecretStore *secrets, GAsyncResult *result,
                                          GError **error);

/* Whether to exit now would lose a secret, or bring back a dismissed prompt. */
gboolean relay_secret_store_is_busy (RelaySecretStore *secrets);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelaySecretStore, relay_secret_store_free)
