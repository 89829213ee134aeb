/* One call to Appwrite's REST API, with an app's own credential. */
#pragma once

#include "appwrite/rest.h"
#include "core/account/auth-state.h"
#include "core/relay-context.h"

typedef struct RelayRestCall RelayRestCall;

typedef struct {
  const RelayContext *context;
  const char *endpoint; /* normalised */
  const char *project;
  const RelayCredential *credential;
} RelayRestCaller;

typedef struct {
  AppwriteReply reply;
  /* For a caller that cannot use the reply: NotAuthorized if the credential was refused, otherwise
   * Unreachable. It names the endpoint. */
  const GError *error;
} RelayRestResult;

/* Called once, from the main loop. The call is gone by then. */
typedef void (*RelayRestCallback) (const RelayRestResult *result, gpointer user_data);

/* Takes the request. */
RelayRestCall *relay_rest_call_start (const RelayRestCaller *caller, AppwriteRequest request,
                                      RelayRestCallback callback, gpointer user_data);
void relay_rest_call_cancel (RelayRestCall *self);
