/* The images of pushes. */
#pragma once

#include "request.h"

/* NULL unless the image is two ids with a colon between them. */
char *broker_build_image_url (const BrokerCall *call, const char *image);

/* Answers the request, and returns TRUE, if it is for the URL of a message's image. */
gboolean broker_rest_serve_image (Broker *broker, SoupServerMessage *message);
