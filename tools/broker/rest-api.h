/* The few calls of Appwrite's REST API that signing in and sending need. */
#pragma once

#include "request.h"

void broker_rest_serve (Broker *broker, SoupServerMessage *message);
