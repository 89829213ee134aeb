/* Asks the app for a new credential, and then the person. */
#pragma once

#include "core/app/wake-up.h"

/* Starts zeroed. The fields are private. */
typedef struct {
  gint64 next_signal;
  gint64 signal_spacing;
  gboolean woken_for_refusal;
  gint64 alert_at; /* 0 while the person is not needed */
} RelayCredentialExpiry;

/* `is_running`: the app shows that it can deal with a refusal itself. */
void relay_credential_expiry_reconcile (RelayCredentialExpiry *self, RelayRegistration *app,
                                        RelayWakeUp *wake_up, gboolean has_subscriptions,
                                        gboolean is_running);

/* The app has just made a call, so its time to renew the credential starts again. */
void relay_credential_expiry_note_call (RelayCredentialExpiry *self);
void relay_credential_expiry_note_new_credential (RelayCredentialExpiry *self,
                                                  RelayWakeUp *wake_up);
