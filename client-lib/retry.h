/* Spaces out the attempts after a failure of the client's own calls, and tells the app once. */
#pragma once

#include "daemon-call.h"

typedef struct {
  const ClientContext *context;
  void (*again) (gpointer user_data);
  gpointer user_data;

  GSource *timer; /* (owned) set while an attempt is held back */
  guint delay_ms;
  gint64 failed_at;
  guint failures;   /* since the last success */
  GError *reported; /* (owned) since the last success */
} ClientRetry;

/* Has `again` called later. It may emit PushRelayClient::failed, whose handlers may drop the
 * client, so it must be the last thing that its caller does. */
void client_retry_fail (ClientRetry *self, const GError *error);

/* Ends the wait, as the cause has gone. The delay stays, in case the daemon keeps crashing. */
void client_retry_reset (ClientRetry *self);
