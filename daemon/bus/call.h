/* One method call, from its arrival to its one reply. */
#pragma once

#include "bus/callers.h"
#include "core/relay.h"

#include <gio/gio.h>

/* What the calls of one service share. It is a GRcBox: a call may outlast the service. */
typedef struct {
  Relay *relay; /* (nullable): NULL once the daemon is stopping */
  RelaySecretStore *secrets;
  RelayDesktop *desktop;
  RelayCallers *callers;
  guint open_calls;
} RelayBackend;

typedef struct {
  RelayBackend *backend;             /* (owned) */
  GDBusMethodInvocation *invocation; /* (owned) */
  GVariant *parameters;
  const char *sender;
  const char *app; /* NULL for ListApps */
} RelayCall;

RelayCall *relay_call_new (RelayBackend *backend, GDBusMethodInvocation *invocation);

/* Each replies, and frees the call. */
void relay_call_return (RelayCall *self, GVariant *value);
/* An empty reply when there is no error. */
void relay_call_finish (RelayCall *self, const GError *error);
/* For when the daemon is stopping. It reads as a crash does, so that callers have one way to ride
 * out both. */
void relay_call_abandon (RelayCall *self);
