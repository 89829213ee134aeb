/* The few calls of Appwrite's REST API that signing in and sending need. */
#pragma once

#include "request.h"

void broker_rest_serve (Broker *broker, SoupServerMessage *message);

extern const BrokerRoute broker_account_routes[];
extern const BrokerRoute broker_messaging_routes[];

/* Answers the request, and returns TRUE, if it is for the URL of a message's image. */
gboolean broker_rest_serve_image (Broker *broker, SoupServerMessage *message);

/* Sets `$id` and the dates that each of Appwrite's models has. */
void broker_rest_describe (BrokerCall *call, const char *id);
