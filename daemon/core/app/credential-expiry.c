/* CredentialExpiring, and the alerts for a credential that only the person can mend. */
#include "core/app/credential-expiry.h"

#include "util/backoff.h"

#define EXPIRY_WARNING G_TIME_SPAN_MINUTE
/* For a JWT that looks expired when it is new: well within Appwrite's default of 15 minutes. */
#define BLIND_RENEWAL (10 * G_TIME_SPAN_MINUTE)
/* How long an app has to renew a refused credential before the person is asked. */
#define GRACE_PERIOD (15 * G_TIME_SPAN_SECOND)

static void
wake (const RelayRegistration *app, RelayWakeUp *wake_up)
{
  if (app->record.flags & RELAY_APP_WAKE_FOR_CREDENTIAL)
    relay_wake_up_add_cause (wake_up, RELAY_WAKE_FOR_CREDENTIAL);
}

static gint64
get_renewal_date (const RelayAppRecord *record)
{
  gint64 expires = record->expires * G_USEC_PER_SEC;

  if (record->expires == 0 || (record->flags & RELAY_APP_EXPIRY_TOLD))
    return RELAY_NEVER;
  if (expires <= record->signed_in)
    return record->signed_in + BLIND_RENEWAL;
  return MAX (expires - EXPIRY_WARNING, record->signed_in + (expires - record->signed_in) / 2);
}

static void
announce_expiry (RelayCredentialExpiry *self, RelayRegistration *app, RelayWakeUp *wake_up)
{
  RelaySchedule *schedule = app->member->account->schedule;
  gint64 date = get_renewal_date (&app->record);
  gboolean soon_again;

  if (date > schedule->date) {
    relay_schedule_wake_on_date (schedule, date);
    return;
  }
  if (self->next_signal > schedule->now) {
    relay_schedule_wake_at (schedule, self->next_signal);
    return;
  }

  /* With a clock that is ahead, each new JWT looks about to expire; that must not become a loop. */
  soon_again = self->next_signal != 0 && schedule->now - self->next_signal < EXPIRY_WARNING;
  self->signal_spacing =
      soon_again ? relay_backoff_double (self->signal_spacing, G_TIME_SPAN_SECOND, EXPIRY_WARNING)
                 : 0;
  self->next_signal = schedule->now + self->signal_spacing;

  relay_registration_set_expiry_announced (app);
  app->environment->listener->credential_expiring (app->name, app->record.expires,
                                                   app->environment->user_data);
  wake (app, wake_up);
}

void
relay_credential_expiry_reconcile (RelayCredentialExpiry *self, RelayRegistration *app,
                                   RelayWakeUp *wake_up, gboolean has_subscriptions,
                                   gboolean is_running)
{
  RelaySchedule *schedule = app->member->account->schedule;
  RelayDesktop *desktop = app->context->desktop;
  gboolean is_locked = relay_registration_secret_is (app, RELAY_SECRET_LOCKED);
  gboolean needs_credential = relay_registration_explain_credential (app) != NULL;
  gboolean has_stopped = needs_credential && has_subscriptions &&
                         !(app->member->proven && relay_account_can_connect (app->account));

  announce_expiry (self, app, wake_up);
  desktop->set_alert (desktop, app->name, RELAY_ALERT_KEYRING_LOCKED, has_stopped && is_locked);

  if (relay_credential_is (app->member->credential, RELAY_AUTH_ACCEPTED)) {
    self->woken_for_refusal = FALSE;
    desktop->set_alert (desktop, app->name, RELAY_ALERT_SIGN_IN, FALSE);
  } else if (!self->woken_for_refusal &&
             (relay_credential_is (app->member->credential, RELAY_AUTH_REFUSED) ||
              relay_registration_secret_is (app, RELAY_SECRET_MISSING))) {
    self->woken_for_refusal = TRUE;
    wake (app, wake_up);
  }

  if (!has_stopped || is_locked || is_running) {
    self->alert_at = 0;
    return;
  }
  if (self->alert_at == 0)
    self->alert_at = schedule->now + GRACE_PERIOD;
  relay_schedule_wake_at (schedule, self->alert_at);
  if (self->alert_at <= schedule->now)
    desktop->set_alert (desktop, app->name, RELAY_ALERT_SIGN_IN, TRUE);
}

void
relay_credential_expiry_note_call (RelayCredentialExpiry *self)
{
  self->alert_at = 0;
}

void
relay_credential_expiry_note_new_credential (RelayCredentialExpiry *self, RelayWakeUp *wake_up)
{
  self->woken_for_refusal = FALSE;
  relay_wake_up_remove_cause (wake_up, RELAY_WAKE_FOR_CREDENTIAL);
}
