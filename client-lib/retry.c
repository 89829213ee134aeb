/* Spaces out the attempts after a failure of the client's own calls, and tells the app once. */
#include "retry.h"

#include "push-relay-error.h"
#include "util/backoff.h"

#define FIRST_DELAY_MS 500
#define MAX_DELAY_MS (5 * 60 * 1000)

static gboolean
on_timer (gpointer user_data)
{
  ClientRetry *self = user_data;

  client_clear_source (&self->timer);
  self->again (self->user_data);
  return G_SOURCE_REMOVE;
}

static void
start_timer (ClientRetry *self)
{
  gint64 now = g_get_monotonic_time ();
  gboolean was_stable =
      now - self->failed_at > self->delay_ms * G_TIME_SPAN_MILLISECOND + G_TIME_SPAN_MINUTE;

  self->delay_ms =
      (guint) relay_backoff_double (was_stable ? 0 : self->delay_ms, FIRST_DELAY_MS, MAX_DELAY_MS);
  self->failed_at = now;
  self->timer =
      client_attach_source (self->context, g_timeout_source_new (self->delay_ms), on_timer, self);
}

static gboolean
should_report (const ClientRetry *self, const GError *error)
{
  /* One failed call may only mean that the daemon is restarting. */
  if (self->failures == 1 &&
      g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE))
    return FALSE;
  return !g_error_matches (self->reported, error->domain, error->code);
}

void
client_retry_fail (ClientRetry *self, const GError *error)
{
  /* Calls that were under way together fail together, and count as one. */
  if (self->timer)
    return;

  start_timer (self);
  self->failures++;
  if (should_report (self, error)) {
    g_clear_error (&self->reported);
    self->reported = g_error_copy (error);
    g_signal_emit_by_name (self->context->owner, "failed", error);
  }
}

void
client_retry_reset (ClientRetry *self)
{
  client_clear_source (&self->timer);
  g_clear_error (&self->reported);
  self->failures = 0;
}
