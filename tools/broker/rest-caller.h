/* Who makes a REST call. A check that returns FALSE has failed the call. */
#pragma once

#include "request.h"

/* The name of the project's session cookie. */
char *broker_call_build_cookie_name (const BrokerCall *call);

gboolean broker_call_check_not_blocked (BrokerCall *call, const BrokerUser *user);

/* A user with a session or JWT. The first also takes one whose second factor is due. */
gboolean broker_call_identify_pending (BrokerCall *call, BrokerIdentity *identity);
gboolean broker_call_identify (BrokerCall *call, BrokerIdentity *identity);

/* Whether it has a valid API key, whatever that key's scopes. */
gboolean broker_call_has_key (const BrokerCall *call);
gboolean broker_call_check_scope (BrokerCall *call, const char *scope);
