/* The calls of the REST API. */
#pragma once

#include "request.h"

extern const BrokerRoute broker_account_routes[];
extern const BrokerRoute broker_messaging_routes[];

/* Answers the request, and returns TRUE, if it is for the URL of a message's image. */
gboolean broker_rest_serve_image (Broker *broker, SoupServerMessage *message);
