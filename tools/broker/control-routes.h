/* The commands of the control API. A call's `data` is the BrokerListener. */
#pragma once

#include "request.h"

extern const BrokerRoute broker_setup_routes[];
extern const BrokerRoute broker_fault_routes[];
extern const BrokerRoute broker_inspection_routes[];
extern const BrokerRoute broker_user_routes[];
