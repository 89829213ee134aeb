/* The daemon's vault: the desktop's keyring, private files, or whichever of them there is. */
#pragma once

#include "core/vault.h"

#include <gio/gio.h>

/* Where new credentials go. Those stored under another setting are still found. */
typedef enum {
  RELAY_CREDENTIAL_STORE_AUTO,
  RELAY_CREDENTIAL_STORE_KEYRING,
  RELAY_CREDENTIAL_STORE_FILE,
} RelayCredentialStore;

/* `bus` is the shared session connection, which libsecret uses too. `changed` is called from the
 * main loop whenever get() or locate() may answer differently. */
RelayVault *relay_vault_new (RelayCredentialStore store, const char *state_path,
                             GDBusConnection *bus, void (*changed) (gpointer user_data),
                             gpointer user_data);
void relay_vault_free (RelayVault *vault);

/* Ends when the writes and erasures so far are done, or are parked because the keyring is locked,
 * or after 5 s of a hung keyring. Fails with PUSH_RELAY_ERROR_STORAGE_FAILED if one of the writes
 * was rejected; that secret stays in memory and is tried again. */
void relay_vault_flush_async (RelayVault *vault, GAsyncReadyCallback callback, gpointer user_data);
gboolean relay_vault_flush_finish (RelayVault *vault, GAsyncResult *result, GError **error);

/* Whether to exit now would leave a write or an erasure undone. */
gboolean relay_vault_is_busy (RelayVault *vault);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayVault, relay_vault_free)
