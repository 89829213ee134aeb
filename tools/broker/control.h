/* The control API: JSON over HTTP on a Unix socket in the state folder. No web page can reach such
 * a socket, and its mode keeps other users out. */
#pragma once

#include "request.h"

#define BROKER_CONTROL_SOCKET "control"

typedef struct BrokerControl BrokerControl;

BrokerControl *broker_control_new (Broker *broker, GError **error);
void broker_control_free (BrokerControl *self);

extern const BrokerRoute broker_setup_routes[];
extern const BrokerRoute broker_fault_routes[];
extern const BrokerRoute broker_inspection_routes[];

/* The answers that can be held back, each at the index of the request that it answers. */
extern const char *const broker_answer_names[BROKER_PACKET_TYPES];

/* The index of the member's value among the names; 0, with the call failed, if it is none. */
MqttPacketType broker_control_choose_type (BrokerCall *call, const char *member,
                                           const char *const names[BROKER_PACKET_TYPES]);

/* The fields of one route. */
#define BROKER_FIELDS(...) ((const BrokerField[]){__VA_ARGS__, {NULL}})

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BrokerControl, broker_control_free)
