/* The relay's fields, for relay.c, which writes them, and relay-calls.c. */
#pragma once

#include "core/app/sign-in.h"
#include "core/upkeep.h"

struct Relay {
  RelayAppEnvironment environment;
  GHashTable *apps;        /* name → RelayApp (owned) */
  RelayAccounts *accounts; /* (owned) */
  RelayUpkeep *upkeep;     /* (owned) */
  guint announced_connections;
};
