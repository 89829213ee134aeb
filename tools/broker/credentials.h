/* Issues and checks sessions, JWTs and the passwords of the per-device dialect. */
#pragma once

#include "broker.h"

/* How long a JWT lasts unless somebody says otherwise. */
#define BROKER_JWT_SECONDS 900

typedef enum {
  BROKER_ROLE_NONE,
  BROKER_ROLE_USER,   /* of an Appwrite project */
  BROKER_ROLE_DEVICE, /* of the per-device dialect, as is the next */
  BROKER_ROLE_PUBLISHER,
} BrokerRole;

/* Whom a credential stands for. */
typedef struct {
  BrokerRole role;
  BrokerProject *project; /* (unowned) */
  BrokerUser *user;       /* (unowned): a device's id is its token, a publisher's is "server" */
  gint64 expires;         /* G_MAXINT64 for never */
  gboolean by_jwt;
  gboolean pending;    /* a second factor is due */
  char session_id[33]; /* empty if there is none */
} BrokerIdentity;

typedef struct {
  gboolean login;   /* made by a REST call, and so counted against the user's limit */
  gboolean pending; /* a second factor is due */
} BrokerSessionOptions;

char *broker_issue_session (Broker *broker, const BrokerProject *project, const BrokerUser *user,
                            const BrokerSessionOptions *options, GError **error);

/* The id of the session with this secret. */
char *broker_hash_session (const char *session);

/* The ids of the user's sessions, oldest first. */
GStrv broker_list_sessions (const Broker *broker, const BrokerProject *project,
                            const BrokerUser *user, gboolean only_logins);

/* Its second factor has been given. */
gboolean broker_confirm_session (Broker *broker, const char *session_id, GError **error);
gboolean broker_forget_session (Broker *broker, const char *session_id, GError **error);

char *broker_issue_api_key (Broker *broker, const char *const *scopes);

/* With a NULL scope, whether the key is valid at all. The key may be NULL. */
gboolean broker_check_api_key (const Broker *broker, const char *key, const char *scope);

/* With a session id, the JWT ends with that session. */
char *broker_issue_jwt (Broker *broker, const BrokerProject *project, const BrokerUser *user,
                        const char *session_id, gint64 seconds);
char *broker_issue_device_password (Broker *broker, const char *token);

/* Each says whether the credential is genuine and current. Whether its user is blocked or a second
 * factor is due is left to the caller. Any string may be NULL. */
gboolean broker_check_session (Broker *broker, const char *project_id, const char *session,
                               BrokerIdentity *identity);
gboolean broker_check_jwt (Broker *broker, const char *project_id, const char *jwt,
                           BrokerIdentity *identity);
gboolean broker_check_password (Broker *broker, const MqttConnect *connect,
                                BrokerIdentity *identity);

/* Whether the JWT is signed and unexpired, even if its session has ended. */
gboolean broker_jwt_is_current (const Broker *broker, const char *project_id, const char *jwt);

/* Compares in a time that tells nothing about either. */
gboolean broker_secrets_equal (const char *given, const char *expected);
