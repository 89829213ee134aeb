/* The real network behind net/http.h. */
#pragma once

#include "net/http.h"
#include "net/trust.h"

RelayHttpCall *relay_http_client_send (const RelayHttpRequest *request, RelayTrust *trust,
                                       RelayHttpCallback callback, gpointer user_data);
