/* Credentials as 0600 files in the state folder, one each. Changes are durable on return. */
#pragma once

#include <glib.h>

typedef struct RelayCredentialFiles RelayCredentialFiles;

RelayCredentialFiles *relay_credential_files_new (const char *folder);
void relay_credential_files_free (RelayCredentialFiles *self);

/* Reads the files of these keys or else of their predecessors, and erases all others. */
void relay_credential_files_load (RelayCredentialFiles *self, const char *const *keys);

/* NULL if there is no such file. */
const char *relay_credential_files_get (RelayCredentialFiles *self, const char *key);
gboolean relay_credential_files_put (RelayCredentialFiles *self, const char *key,
                                     const char *secret, GError **error);
void relay_credential_files_remove (RelayCredentialFiles *self, const char *key);
