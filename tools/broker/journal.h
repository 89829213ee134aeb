/* What clients have sent, and the rules that they have broken, for the control API to show. */
#pragma once

#include "mqtt/decoder.h"

#include <json-glib/json-glib.h>

#define BROKER_PACKET_TYPES 16

/* A packet as it arrived. It is a GRcBox. */
typedef struct {
  guint connection_id;
  gint64 time; /* monotonic */
  gsize size;
  guint8 bytes[];
} BrokerRecord;

/* The packet lasts as long as the decoder that is returned. */
MqttDecoder *broker_record_decode (const BrokerRecord *self, MqttPacket *packet);
JsonObject *broker_record_describe (const BrokerRecord *self);

/* A zeroed one is ready. The queues keep only their newest entries. */
typedef struct {
  GQueue records[BROKER_PACKET_TYPES]; /* (owned) BrokerRecord */
  gint64 counts[BROKER_PACKET_TYPES];
  gint64 upgrades;
  guint max_in_flight;
  GQueue calls;      /* (owned) a JsonObject for each REST call */
  GQueue violations; /* (owned) strings */
  GQueue losses;     /* (owned) strings */
} BrokerJournal;

void broker_journal_clear (BrokerJournal *self);

/* The record stays the journal's. */
BrokerRecord *broker_journal_add (BrokerJournal *self, guint connection_id,
                                  const MqttPacket *packet);
void broker_journal_add_violation (BrokerJournal *self, const char *text);
void broker_journal_count_upgrade (BrokerJournal *self);
void broker_journal_note_in_flight (BrokerJournal *self, guint in_flight);
void broker_journal_add_call (BrokerJournal *self, JsonObject *call);

/* Messages that a client has missed through no fault of its own. Appwrite would not tell. */
void broker_journal_add_loss (BrokerJournal *self, const char *topic, gsize count,
                              const char *cause);
