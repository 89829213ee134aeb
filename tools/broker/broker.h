/* What the local broker knows, shared by all its parts. */
#pragma once

#include "folder.h"
#include "journal.h"
#include "project.h"

#define BROKER_UNAUTHORIZED "The current user is not authorized to perform the requested action."
#define BROKER_RATE_LIMITED \
  "Rate limit for the current endpoint has been exceeded. Please try again after some time."

#define BROKER_DEVICE_TOPIC_PREFIX "appwrite/push/"
#define BROKER_MAX_REPLAY_DEPTH 10000000

/* What the control API's `configure` sets. 0 means off. */
typedef struct {
  guint replay_depth;
  guint receive_maximum;
  guint server_keep_alive;
  guint maximum_packet_size;
  guint frame_size;
  guint denial_code;
  guint refuse_connect;
  guint refuse_upgrade;
  guint drop_after_connack;
  guint one_target_per_session;
  guint processing_reads;
  guint max_filters;
  guint subscribes_per_user;
  guint drop_before_connack;
} BrokerSettings;

typedef struct {
  guint8 code;
  char reason[]; /* may be empty */
} BrokerRejection;

/* Requests of one type whose answers are being held back. */
typedef struct {
  gboolean active;
  gboolean replay_first; /* a SUBSCRIBE is replayed to on arrival, and takes effect on release */
  GQueue waiting;        /* (owned) BrokerRecord */
} BrokerHold;

/* The answers that can be held back, each at the index of the request that it answers. */
extern const char *const broker_answer_names[BROKER_PACKET_TYPES];

typedef struct {
  BrokerFolder *folder; /* (owned) */
  gboolean tls;
  BrokerSettings settings;
  BrokerJournal journal;
  BrokerHold holds[BROKER_PACKET_TYPES];
  GHashTable *projects;   /* (owned) id → BrokerProject */
  BrokerProject *project; /* (unowned): the one meant where none is named */
  BrokerProject *devices; /* (owned): the topics of the per-device dialect */
  GHashTable *api_keys;   /* (owned) key → GStrv of its scopes */
  GHashTable *rejections; /* (owned) device topic → BrokerRejection */
  GPtrArray *connections; /* (owned) BrokerConnection, oldest first; mqtt-client.c fills it */
  guint last_connection_id;
  guint save_timer;    /* saved-targets.c sets and removes it */
  gint64 clock_offset; /* seconds */
} Broker;

/* Takes the folder. */
Broker *broker_new (BrokerFolder *folder, const char *project_id);
void broker_free (Broker *self);

/* Seconds since 1970, as far as the control API has moved them. */
gint64 broker_now (const Broker *self);

/* Adds the project if it is new. NULL is the default project. */
BrokerProject *broker_ensure_project (Broker *self, const char *id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Broker, broker_free)
