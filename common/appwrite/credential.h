/* What can be read from a credential without the broker. All of it is only a claim. */
#pragma once

#include "util/wipe.h"

/* The values are stored on disk. */
typedef enum {
  APPWRITE_CREDENTIAL_JWT = 0,
  APPWRITE_CREDENTIAL_SESSION = 1,
  APPWRITE_CREDENTIAL_PASSWORD = 2, /* for standard brokers; nothing can be read from it */
} AppwriteCredentialKind;

typedef struct {
  char *secret;   /* as the broker wants it: without space around it or percent-encoding */
  char *user_id;  /* not empty, and fit for a topic name and a client id */
  gint64 expires; /* seconds since 1970, at most the year 9999; 0 if unknown */
  /* Tells the user's sessions apart, and is no secret: a JWT's `sessionId` (empty if it has none),
   * or a digest of a session. NULL for a password. */
  char *session_id;
} AppwriteCredential;

/* Reads a pasted JWT or session. Errors are PUSH_RELAY_ERROR, and never quote the text. */
gboolean appwrite_credential_parse (AppwriteCredentialKind kind, const char *text,
                                    AppwriteCredential *credential, GError **error);
void appwrite_credential_clear (AppwriteCredential *credential);

/* The session of `project` out of a Cookie or Set-Cookie value (with or without the header's name)
 * or the JSON of X-Fallback-Cookies. Any other text is returned as it is. Fails if the text has
 * the sessions of other projects only. */
RelaySecret *appwrite_session_from_cookies (const char *text, const char *project, GError **error);

/* The MQTT Authentication Method for a JWT or a session. */
const char *appwrite_credential_method (AppwriteCredentialKind kind);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AppwriteCredential, appwrite_credential_clear)
