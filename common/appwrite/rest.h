/* The client of Appwrite's REST API: requests, calls, and what their replies mean. */
#pragma once

#include "net/transport.h"
#include "util/wipe.h"

#include <json-glib/json-glib.h>

typedef struct {
  const char *method;
  const char *path;      /* under the endpoint, such as "/account" */
  const char *body;      /* (nullable): JSON */
  guint timeout_seconds; /* 0 for the default */
  const char *member;    /* (nullable): one that Appwrite's reply always has */
  gboolean repeatable;   /* as in RelayHttpRequest */
} AppwriteRequest;

/* Whether Appwrite would take this as the id of a topic, provider or target. */
gboolean appwrite_id_is_valid (const char *id);
/* A valid id that is the same whenever the NULL-terminated `parts` are, and reveals none of them.
 */
char *appwrite_id_derive (const char *const *parts);

/* The daemon's requests, which own their strings. The ids must be valid. A target's `identifier`,
 * which routing ignores, is its id again. */
AppwriteRequest appwrite_request_get_account (void);
AppwriteRequest appwrite_request_create_target (const char *target, const char *provider);
AppwriteRequest appwrite_request_delete_target (const char *target);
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
  APPWRITE_OUTCOME_USER_BLOCKED,
  APPWRITE_OUTCOME_FORBIDDEN, /* the credential is good, but its user may not do this */
} AppwriteOutcome;

typedef struct {
  RelayConnector *connector;
  const char *endpoint;
  const char *project;
  const char *header; /* (nullable): the one that carries `secret`, such as "X-Appwrite-Key" */
  const char *secret;
} AppwriteCaller;

typedef struct {
  AppwriteOutcome outcome;
  guint status;            /* 0 if there was no answer */
  JsonObject *json;        /* (nullable) */
  RelaySecret *session;    /* (nullable): the project's session cookie, still percent-encoded */
  gint64 rate_limit_reset; /* for status 429: seconds since 1970 by the server's clock, or 0 */
  /* Unless it is done: NotAuthorized if the credential was refused, otherwise Unreachable. It is
   * one line that names the endpoint, and never has the secret. */
  GError *error;
} AppwriteReply;

void appwrite_reply_clear (AppwriteReply *reply);

typedef struct AppwriteCall AppwriteCall;

/* Called once, from the main loop. The call is gone by then, and the reply is cleared afterwards.
 */
typedef void (*AppwriteCallback) (AppwriteReply *reply, gpointer user_data);

/* The endpoint must be normalised. No redirect is followed. */
AppwriteCall *appwrite_call_start (const AppwriteCaller *caller, const AppwriteRequest *request,
                                   AppwriteCallback callback, gpointer user_data);
void appwrite_call_cancel (AppwriteCall *self);

/* Runs the thread's main context until the reply is there, and fills in `reply` even on failure.
 * The caller's strings may be as somebody pasted them: a bad one is InvalidArgument. */
gboolean appwrite_call_sync (const AppwriteCaller *caller, const AppwriteRequest *request,
                             AppwriteReply *reply, GError **error);

/* The id of the target in the reply to create_target, or NULL. */
const char *appwrite_reply_get_target (const AppwriteReply *reply);
/* In the reply to get_account: the id of the live target that create_target made or took over, or
 * NULL. */
const char *appwrite_reply_find_target (const AppwriteReply *reply, const char *target,
                                        const char *provider);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AppwriteRequest, appwrite_request_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AppwriteReply, appwrite_reply_clear)
