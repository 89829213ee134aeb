/* The person's settings: $XDG_CONFIG_HOME/push-relay/config.ini. */
#pragma once

#include <glib.h>

#define RELAY_DEFAULT_KEEP_ALIVE 60

/* Where new credentials go. Those stored under another setting are still found. */
typedef enum {
  RELAY_CREDENTIAL_STORE_AUTO,
  RELAY_CREDENTIAL_STORE_KEYRING,
  RELAY_CREDENTIAL_STORE_FILE,
  RELAY_CREDENTIAL_STORE_UNKNOWN, /* a bad value: the keyring or else memory, but never a file */
} RelayCredentialStore;

typedef struct {
  RelayCredentialStore credential_store;
  char *ca_file;    /* (owned) (nullable): an absolute path */
  guint keep_alive; /* seconds, 1 to 65535 */
  char **warnings;  /* (owned): one for each line that has no effect, with the file's name */
} RelayConfig;

char *relay_config_get_path (void);

/* Always fills `config`. A missing file gives the defaults, and so does each bad value for its key.
 * The error then names the file, and each such key with its cause. */
gboolean relay_config_load (RelayConfig *config, GError **error);
void relay_config_clear (RelayConfig *config);

/* Fails, naming the file, unless it has a PEM certificate. */
gboolean relay_config_check_ca_file (const char *path, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RelayConfig, relay_config_clear)
