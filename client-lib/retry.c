/* Spaces out the attempts after a failure of the client's own calls, and tells the app once. */
#include "retry.h"

#include "push-relay-error.h"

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
  gboolean was_calm =
      now - self->failed_at > self->delay_ms * G_TIME_SPAN_MILLISECOND + G_TIME_SPAN_MINUTE;

  self->delay_ms =
      was_calm ? FIRST_DELAY_MS : CLAMP (self->delay_ms * 2, FIRST_DELAY_MS, MAX_DELAY_MS);
  self->failed_at = now;
  self->timer =
      client_attach_source (self->link, g_timeout_source_new (self->delay_ms), on_timer, self);
}

static gboolean
is_news (const ClientRetry *self, const GError *error)
{
  /* A daemon that has only restarted is none of the app's business. */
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
  if (is_news (self, error)) {
    g_clear_error (&self->reported);
    self->reported = g_error_copy (error);
    g_signal_emit_by_name (self->link->client, "failed", error);
  }
}

void
client_retry_reset (ClientRetry *self)
{
  client_clear_source (&self->timer);
  g_clear_error (&self->reported);
  self->failures = 0;
}
