/* Spaces out the starts of an app. */
#include "core/app/wake-up.h"

#define WAKE_INTERVAL (10 * G_TIME_SPAN_SECOND)

void
relay_wake_up_add_cause (RelayWakeUp *self, RelayWakeCause cause)
{
  self->causes |= cause;
}

void
relay_wake_up_remove_cause (RelayWakeUp *self, RelayWakeCause cause)
{
  self->causes &= ~(guint) cause;
}

void
relay_wake_up_reconcile (RelayWakeUp *self, const RelayRegistration *app)
{
  RelaySchedule *schedule = app->member->account->schedule;
  RelayDesktop *desktop = app->context->desktop;

  if (self->causes == 0)
    return;
  /* One that comes too soon is put off, not dropped: the app may have quit since the last. */
  relay_schedule_wake_at (schedule, self->not_before);
  if (self->not_before <= schedule->now) {
    *self = (RelayWakeUp){0, schedule->now + WAKE_INTERVAL};
    desktop->wake (desktop, app->name);
  }
}
