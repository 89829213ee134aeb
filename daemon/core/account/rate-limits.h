/* Keeps CONNECTs and SUBSCRIBEs within Appwrite's limits. It counts both for each project and user,
 * whatever the URL, client id or connection. Times are monotonic microseconds. */
#pragma once

#include "core/relay-context.h"

typedef struct RelayRateLimits RelayRateLimits;

/* From the most urgent. Each leaves room for those above it. */
typedef enum {
  RELAY_SUBSCRIBE_OWN,     /* the first of a connection, with the own topic */
  RELAY_SUBSCRIBE_AWAITED, /* as the next, and a call waits for it */
  RELAY_SUBSCRIBE_FULL,    /* a full packet, the one after it, or the first of a connection */
  RELAY_SUBSCRIBE_SMALL,   /* spaced out, so that topics gather */
  RELAY_SUBSCRIBE_REPEAT,  /* for topics that are held already */
} RelaySubscribeClass;

/* `user` is a digest that names them in the store. Free it with g_free(). */
RelayRateLimits *relay_rate_limits_new (const RelayContext *context, const char *user);
/* Whether it allows as much as a new one. */
gboolean relay_rate_limits_are_unused (const RelayRateLimits *self, gint64 now);

/* An AUTH counts as a CONNECT. */
gint64 relay_rate_limits_get_connect_time (const RelayRateLimits *self);
void relay_rate_limits_count_connect (RelayRateLimits *self, gint64 now);

/* Both belong outside a transaction. */
gint64 relay_rate_limits_get_subscribe_time (RelayRateLimits *self, RelaySubscribeClass class);
void relay_rate_limits_count_subscribe (RelayRateLimits *self, RelaySubscribeClass class,
                                        gint64 now);
