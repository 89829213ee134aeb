/* The real network behind RelayConnector's request(). */
#pragma once

#include "net/proxy.h"
#include "net/transport.h"
#include "net/verifier.h"

typedef struct {
  RelayVerifier *verifier;
  SoupSession *
      *shared;      /* (nullable): a weak pointer to the session to use, which it sets if NULL */
  RelayScope reach; /* no address that is more private is dialled */
} RelayHttpOptions;

RelayHttpCall *relay_http_client_send (const RelayHttpRequest *request,
                                       const RelayHttpOptions *options, RelayHttpCallback callback,
                                       gpointer user_data);
