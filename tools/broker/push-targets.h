/* Users' push targets, and their subscriber rows. */
#pragma once

#include "project.h"

#include <json-glib/json-glib.h>

/* A target on a provider that is not one of the project's stands for a phone. */
typedef struct {
  char *id;
  BrokerUser *user;  /* (unowned) */
  char *provider_id; /* (nullable) */
  char *identifier;
  char *session_id; /* (nullable): the target ends with this session */
  gboolean expired;
  GHashTable *rows; /* (owned) BrokerTopic → subscriber id */
} BrokerTarget;

BrokerTarget *broker_target_add (BrokerProject *project, const char *id, BrokerUser *user,
                                 const char *provider_id, const char *identifier,
                                 const char *session_id);
void broker_target_remove (BrokerProject *project, BrokerTarget *target);
void broker_target_set_identifier (BrokerTarget *self, const char *identifier);
void broker_target_expire (BrokerTarget *self);
void broker_targets_remove_session (BrokerProject *project, const char *session_id);

BrokerTarget *broker_target_find (const BrokerProject *project, const char *id);
BrokerTarget *broker_target_find_identifier (const BrokerProject *project, const char *identifier);

/* Sets the members of Appwrite's model of a target. */
void broker_target_describe (const BrokerTarget *self, JsonObject *object);

void broker_target_join (BrokerTarget *self, BrokerTopic *topic, const char *subscriber_id);
void broker_target_leave (BrokerTarget *self, const BrokerTopic *topic);

/* The target that has this subscriber row; with a NULL topic, on any topic. */
BrokerTarget *broker_target_find_row (const BrokerProject *project, const BrokerTopic *topic,
                                      const char *subscriber_id);

/* Whether the topic exists, and the user was enrolled when it was added or has joined it. */
gboolean broker_user_is_subscriber (const BrokerProject *project, const BrokerUser *user,
                                    const BrokerTopic *topic);

/* Gives the user a target on a provider such as FCM, or takes it away. */
void broker_user_set_phone (BrokerProject *project, BrokerUser *user, gboolean has_phone);
BrokerTarget *broker_user_find_phone (const BrokerProject *project, const BrokerUser *user);
