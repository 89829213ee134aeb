/* The calls of the REST API. */
#pragma once

#include "request.h"

extern const BrokerRoute broker_account_routes[];
extern const BrokerRoute broker_messaging_routes[];
extern const BrokerRoute broker_sign_in_routes[];
extern const BrokerRoute broker_subscriber_routes[];
