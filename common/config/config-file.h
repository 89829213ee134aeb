/* The person's settings: $XDG_CONFIG_HOME/push-relay/config.ini. */
#pragma once

#include <glib.h>

/* Where new credentials go. Those stored under another setting are still found. */
typedef enum {
  RELAY_CREDENTIAL_STORE_AUTO,
  RELAY_CREDENTIAL_STORE_KEYRING,
  RELAY_CREDENTIAL_STORE_FILE,
} RelayCredentialStore;

typedef struct {
  RelayCredentialStore credential_store;
  char *ca_file;    /* (owned) (nullable): an absolute path */
  guint keep_alive; /* seconds, 1 to 65535 */
} RelayConfig;

/* A missing file gives the defaults. An error names the file and the cause, and leaves nothing to
 * clear. */
gboolean relay_config_load (RelayConfig *config, GError **error);
void relay_config_clear (RelayConfig *config);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RelayConfig, relay_config_clear)
