/* A credential, and what the broker last said of it. */
#include "config.h"

#include "core/auth-state.h"

#include <glib/gi18n-lib.h>

#define REFUSED_INTERVAL (15 * G_TIME_SPAN_MINUTE)
#define LAPSED_INTERVAL G_TIME_SPAN_MINUTE

RelayCredential *
relay_credential_new (AppwriteCredentialKind kind, const char *secret, gint64 expires)
{
  RelayCredential *self = g_rc_box_new0 (RelayCredential);

  self->kind = kind;
  self->secret = g_strdup (secret);
  self->expires = expires > 0 ? expires * G_USEC_PER_SEC : RELAY_NEVER;
  return self;
}

RelayCredential *
relay_credential_ref (RelayCredential *self)
{
  return g_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  RelayCredential *self = data;

  relay_secret_free (self->secret);
  g_free (self->trouble);
}

void
relay_credential_unref (RelayCredential *self)
{
  g_rc_box_release_full (self, clear);
}

gboolean
relay_credential_equal (const RelayCredential *a, const RelayCredential *b)
{
  g_autofree char *digest_a = NULL;
  g_autofree char *digest_b = NULL;

  if (a == NULL || b == NULL || a->kind != b->kind)
    return FALSE;

  /* By digest, so that the time it takes tells an app nothing of another app's secret. */
  digest_a = g_compute_checksum_for_string (G_CHECKSUM_SHA256, a->secret, -1);
  digest_b = g_compute_checksum_for_string (G_CHECKSUM_SHA256, b->secret, -1);
  return g_str_equal (digest_a, digest_b);
}

void
relay_credential_accept (RelayCredential *self, RelayClock *clock)
{
  relay_credential_doubt (self);
  self->verdict = RELAY_VERDICT_ACCEPTED;
  /* Accepted although it looks expired: the local clock may be the one that is wrong. */
  self->ask_again_at =
      clock->wall (clock) >= self->expires ? clock->monotonic (clock) + LAPSED_INTERVAL : 0;
}

void
relay_credential_refuse (RelayCredential *self, RelayClock *clock, const char *reason)
{
  relay_credential_doubt (self);
  self->verdict = RELAY_VERDICT_REFUSED;
  self->ask_again_at = clock->monotonic (clock) + REFUSED_INTERVAL;
  if (clock->wall (clock) >= self->expires)
    self->trouble = g_strdup_printf (
        _ ("The JWT has expired. Sign in with a new one, or with the session. The broker said: %s"),
        reason);
  else
    self->trouble = g_strdup_printf (
        _ ("The credential was refused. Check the project, and sign in again. The broker said: %s"),
        reason);
}

void
relay_credential_doubt (RelayCredential *self)
{
  self->verdict = RELAY_VERDICT_UNKNOWN;
  g_clear_pointer (&self->trouble, g_free);
  relay_backoff_reset (&self->backoff);
}

void
relay_credential_begin_attempt (RelayCredential *self, gint64 now)
{
  if (self->verdict == RELAY_VERDICT_REFUSED)
    self->ask_again_at = now + REFUSED_INTERVAL;
}
