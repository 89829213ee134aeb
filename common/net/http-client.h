/* The real network behind net/http.h. */
#pragma once

#include "net/http.h"
#include "net/verifier.h"

RelayHttpCall *relay_http_client_send (const RelayHttpRequest *request, RelayVerifier *verifier,
                                       RelayHttpCallback callback, gpointer user_data);
