/* Faults on demand in front of the REST API, and the journal of the calls that arrive. */
#pragma once

#include "broker.h"

#include <libsoup/soup.h>

typedef enum {
  BROKER_REST_FAULT_STATUS = 1,
  BROKER_REST_FAULT_HANG,
  BROKER_REST_FAULT_DROP,
  BROKER_REST_FAULT_OVERSIZE,
  BROKER_REST_FAULT_REDIRECT,
  BROKER_REST_FAULT_KINDS,
} BrokerRestFaultKind;

typedef struct {
  BrokerRestFaultKind kind;
  const char *method; /* (nullable) */
  const char *path;   /* (nullable): a part of the path */
  guint count;        /* of the calls that it hits; 0 for all */
  gboolean after;     /* the call takes effect, and only its answer is hit */
  guint status;
  const char *type; /* (nullable): of Appwrite's error */
  guint reset;      /* seconds from now, for X-RateLimit-Reset with a 429 */
} BrokerRestFault;

typedef struct BrokerRestFaults BrokerRestFaults;

BrokerRestFaults *broker_rest_faults_new (Broker *broker);
void broker_rest_faults_free (BrokerRestFaults *self);

/* Copies the fault. A call is hit by the oldest one that matches. */
void broker_rest_faults_add (BrokerRestFaults *self, const BrokerRestFault *fault);

/* Ends all faults, and answers the calls that hang. */
void broker_rest_faults_clear (BrokerRestFaults *self);

/* Serves a REST call, unless a fault hits it. */
void broker_rest_faults_serve (BrokerRestFaults *self, SoupServerMessage *message);
