/* One connection of the publisher. Its bytes, limits and password end with it. */
#pragma once

#include "net/transport.h"
#include "tools/publisher/publisher-job.h"

#define PUBLISHER_MAX_WINDOW 256U

typedef struct PublisherConnection PublisherConnection;

PublisherConnection *publisher_connection_new (PublisherJob *job, RelayConnector *connector,
                                               gint64 now);

/* Fails the tokens that the broker has not answered, for this reason, and frees it. */
void publisher_connection_close (PublisherConnection *self, const char *reason);

/* Reports the answers that have come, and sends waiting tokens. Returns why the connection is over,
 * or NULL while it is not. */
char *publisher_connection_step (PublisherConnection *self, gint64 now);
gint64 publisher_connection_get_deadline (PublisherConnection *self);

gboolean publisher_connection_is_idle (PublisherConnection *self);

/* Whether it got some work done, and the broker has not asked us to slow down. */
gboolean publisher_connection_may_reconnect (PublisherConnection *self);
