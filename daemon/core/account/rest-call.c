/* Adds the credential to a request. */
#include "core/account/rest-call.h"

struct RelayRestCall {
  AppwriteCall *call;
  RelayRestCallback callback;
  gpointer user_data;
};

static void
on_reply (AppwriteReply *reply, gpointer user_data)
{
  g_autofree RelayRestCall *self = user_data;

  self->callback (&(RelayRestResult){*reply, reply->error}, self->user_data);
}

RelayRestCall *
relay_rest_call_start (const RelayRestCaller *caller, AppwriteRequest request,
                       RelayRestCallback callback, gpointer user_data)
{
  RelayRestCall *self = g_new (RelayRestCall, 1);
  AppwriteCaller from = {caller->context->connector, caller->endpoint, caller->project,
                         caller->credential->kind == APPWRITE_CREDENTIAL_JWT ? "X-Appwrite-JWT"
                                                                             : "X-Appwrite-Session",
                         caller->credential->secret};

  *self =
      (RelayRestCall){appwrite_call_start (&from, &request, on_reply, self), callback, user_data};
  appwrite_request_clear (&request);
  return self;
}

void
relay_rest_call_cancel (RelayRestCall *self)
{
  appwrite_call_cancel (self->call);
  g_free (self);
}
