/* The REST calls that the daemon makes for a user, and what their replies mean. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct {
  const char *method;
  char *path; /* under the endpoint */
  char *body; /* (nullable): JSON */
} AppwriteRequest;

/* Whether Appwrite would take this as the id of a topic, provider or target. */
gboolean appwrite_id_is_valid (const char *id);
/* A valid id that is the same whenever the NULL-terminated `parts` are, and reveals none of them.
 */
char *appwrite_id_derive (const char *const *parts);

/* The ids must be valid. A target's `identifier`, which routing ignores, is its id again. */
AppwriteRequest appwrite_request_get_account (void);
AppwriteRequest appwrite_request_create_target (const char *target, const char *provider);
/* The subscriber's id is derived from the other two, since a 409 does not name the row. */
AppwriteRequest appwrite_request_create_subscriber (const char *topic, const char *target);
AppwriteRequest appwrite_request_delete_subscriber (const char *topic, const char *target);
/* NULL for the session that makes the call. */
AppwriteRequest appwrite_request_delete_session (const char *session);
void appwrite_request_clear (AppwriteRequest *request);

typedef enum {
  APPWRITE_OUTCOME_FAILED, /* none of the others; it may work later */
  APPWRITE_OUTCOME_DONE,
  APPWRITE_OUTCOME_EXISTS,
  APPWRITE_OUTCOME_NO_TARGET,
  APPWRITE_OUTCOME_NO_TOPIC,
  APPWRITE_OUTCOME_NO_SUBSCRIBER,
  APPWRITE_OUTCOME_NO_SESSION, /* or an expired JWT, which some servers report in the same way */
  APPWRITE_OUTCOME_BAD_CREDENTIAL, /* refused for another cause, so the session may still exist */
  APPWRITE_OUTCOME_FORBIDDEN,      /* the credential is good, but its user may not do this */
} AppwriteOutcome;

typedef struct {
  AppwriteOutcome outcome;
  JsonObject *json;  /* (nullable) */
  char *description; /* for people: the status, and the server's message and type of error */
} AppwriteReply;

/* Takes any bytes. The description leaves out `secret`, should the server quote the request. */
void appwrite_reply_parse (guint status, const char *body, gsize length, const char *secret,
                           AppwriteReply *reply);
void appwrite_reply_clear (AppwriteReply *reply);

/* The id of the target in the reply to create_target, or NULL. */
const char *appwrite_reply_get_target (const AppwriteReply *reply);
/* In the reply to get_account: the id of the live target that create_target made or took over, or
 * NULL. */
const char *appwrite_reply_find_target (const AppwriteReply *reply, const char *target,
                                        const char *provider);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AppwriteRequest, appwrite_request_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AppwriteReply, appwrite_reply_clear)
