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

typedef struct {
  char *id;
  char *email;    /* (nullable): without it, the user cannot log in */
  char *password; /* (nullable) */
  gboolean second_factor;
  gboolean blocked;
  BrokerRate connects;
} BrokerUser;

typedef struct {
  char *id;
  GHashTable *users;  /* (owned) id → BrokerUser */
  GHashTable *topics; /* (owned) name → BrokerTopic, which lasts as long as the project */
} BrokerProject;

BrokerProject *broker_project_new (const char *id);
void broker_project_free (BrokerProject *self);

/* Any user and any topic's ledger come into being when first asked for. */
BrokerUser *broker_project_ensure_user (BrokerProject *self, const char *id);
BrokerTopic *broker_project_ensure_topic (BrokerProject *self, const char *name);

void broker_user_set_login (BrokerUser *self, const char *email, const char *password);
BrokerUser *broker_project_find_login (BrokerProject *self, const char *email);

/* Wipes a cursor on every topic. */
void broker_project_forget_cursor (BrokerProject *self, const char *cursor_key);

/* Appwrite's rule for the ids of projects, users, topics and messages. */
gboolean broker_id_is_valid (const char *id);

#define BROKER_ID_RULE \
  "at most 36 of a-z, A-Z, 0-9, period, hyphen and underscore, beginning with a letter or digit"
