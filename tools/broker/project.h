/* An Appwrite project: its users and topics. */
#pragma once

#include "ledger.h"

/* Counts events against a limit for each minute. A zeroed one is ready. */
typedef struct {
  gint64 times[128];
  guint count;
} BrokerRate;

/* Whether one more event stays within the limit; if so, it is counted. */
gboolean broker_rate_allows (BrokerRate *self, guint limit, gint64 now);

/* Every project starts with this provider. */
#define BROKER_DEFAULT_PROVIDER "appwrite"

/* How long an e-mail code, a custom token or a challenge lasts. */
#define BROKER_TOKEN_SECONDS 900

/* A push provider of the type `appwrite`. */
typedef struct {
  gboolean enabled;
  guint8 qos;     /* the highest at which its messages are delivered */
  guint32 expiry; /* seconds for which they are replayed */
} BrokerProvider;

typedef enum {
  BROKER_TOKEN_SIGN_IN,
  BROKER_TOKEN_CHALLENGE,
  BROKER_TOKEN_KINDS,
} BrokerTokenKind;

typedef struct {
  char *id;
  char *email;                            /* (nullable): without it, the user cannot log in */
  char *password;                         /* (nullable) */
  guint factors;                          /* a bit for each of broker_factor_names */
  char *otp;                              /* (nullable): the code of each factor */
  GHashTable *tokens[BROKER_TOKEN_KINDS]; /* (owned) secret → when it expires */
  gboolean blocked;
  BrokerRate connects;
  BrokerRate subscribes;
} BrokerUser;

/* What became of a push. */
typedef struct {
  guint delivered;
  const char *failure; /* (static): the reason, if it was delivered to nobody */
  guint reads;
} BrokerMessageStatus;

typedef struct {
  char *id;
  GHashTable *users;      /* (owned) id → BrokerUser */
  GHashTable *topics;     /* (owned) name → BrokerTopic, which lasts as long as the project */
  GHashTable *providers;  /* (owned) id → BrokerProvider */
  GPtrArray *targets;     /* (owned) BrokerTarget; push-targets.c fills it */
  GHashTable *messages;   /* (owned) id → BrokerMessageStatus */
  GQueue message_ids;     /* the keys of `messages`, oldest first */
  BrokerUser *oauth_user; /* (unowned) (nullable): whom OAuth2 signs in */
} BrokerProject;

BrokerProject *broker_project_new (const char *id);
void broker_project_free (BrokerProject *self);

/* Any user and any topic's ledger come into being when first asked for. */
BrokerUser *broker_project_ensure_user (BrokerProject *self, const char *id);
BrokerTopic *broker_project_ensure_topic (BrokerProject *self, const char *name);

void broker_project_set_provider (BrokerProject *self, const char *id,
                                  const BrokerProvider *provider);
void broker_project_set_oauth_user (BrokerProject *self, BrokerUser *user);

/* Only the newest are kept. */
void broker_project_add_message (BrokerProject *self, const char *id,
                                 const BrokerMessageStatus *status);

/* The second factors, as Appwrite lists them, with a NULL after the last. */
extern const char *const broker_factor_names[];

/* The factor's bit, or 0. */
guint broker_factor_parse (const char *name);
void broker_user_set_factors (BrokerUser *self, guint factors, const char *otp);

/* A token can be taken once, until it expires. */
void broker_user_add_token (BrokerUser *self, BrokerTokenKind kind, const char *secret,
                            gint64 expires);
gboolean broker_user_take_token (BrokerUser *self, BrokerTokenKind kind, const char *secret,
                                 gint64 now);

void broker_user_set_blocked (BrokerUser *self, gboolean blocked);
void broker_user_set_login (BrokerUser *self, const char *email, const char *password);
BrokerUser *broker_project_find_login (BrokerProject *self, const char *email);

/* Wipes a cursor on every topic. */
void broker_project_forget_cursor (BrokerProject *self, const char *cursor_key);

/* Appwrite's rule for the ids of projects, users, topics and messages. */
gboolean broker_id_is_valid (const char *id);

#define BROKER_ID_RULE \
  "at most 36 of a-z, A-Z, 0-9, period, hyphen and underscore, beginning with a letter or digit"
