/* A credential, and what the broker last said of it. */
#include "config.h"

#include "core/account/auth-state.h"

#include "util/log.h"

#include <glib/gi18n-lib.h>

#define REFUSED_INTERVAL (15 * G_TIME_SPAN_MINUTE)
#define EXPIRED_INTERVAL G_TIME_SPAN_MINUTE

RelayCredential *
relay_credential_new (AppwriteCredentialKind kind, const char *secret)
{
  RelayCredential *self = g_rc_box_new0 (RelayCredential);
  g_auto (AppwriteCredential) claims = {0};

  if (kind != APPWRITE_CREDENTIAL_PASSWORD)
    appwrite_credential_parse (kind, secret, &claims, NULL);
  self->kind = kind;
  self->secret = g_strdup (secret);
  self->session_id = g_steal_pointer (&claims.session_id);
  self->expires = claims.expires > 0 ? claims.expires * G_USEC_PER_SEC : RELAY_NEVER;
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
  g_free (self->session_id);
  g_free (self->last_error);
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
  relay_credential_invalidate (self);
  self->state = RELAY_AUTH_ACCEPTED;
  /* Accepted although it looks expired: the local clock may be the one that is wrong. */
  self->ask_again_at =
      clock->wall (clock) >= self->expires ? clock->monotonic (clock) + EXPIRED_INTERVAL : 0;
}

void
relay_credential_refuse (RelayCredential *self, RelayClock *clock, const char *reason)
{
  relay_credential_invalidate (self);
  self->state = RELAY_AUTH_REFUSED;
  self->ask_again_at = clock->monotonic (clock) + REFUSED_INTERVAL;
  if (clock->wall (clock) >= self->expires)
    self->last_error = g_strdup_printf (
        _ ("The JWT has expired. Sign in with a new one, or with the session. The broker said: %s"),
        reason);
  else
    self->last_error = g_strdup_printf (
        _ ("The credential was refused. Check the project, and sign in again. The broker said: %s"),
        reason);
}

void
relay_credential_invalidate (RelayCredential *self)
{
  self->state = RELAY_AUTH_UNKNOWN;
  g_clear_pointer (&self->last_error, g_free);
  relay_credential_reset_proof_delay (self);
}

void
relay_credential_begin_attempt (RelayCredential *self, gboolean is_proof, gint64 now)
{
  if (self->state == RELAY_AUTH_REFUSED)
    self->ask_again_at = now + REFUSED_INTERVAL;
  if (is_proof)
    relay_retry_delay_begin_attempt (&self->proof_delay, now);
}

void
relay_credential_fail_proof (RelayCredential *self, RelayClock *clock, const char *reason)
{
  /* Logged once, not at each retry. */
  if (g_strcmp0 (self->last_error, reason) != 0)
    relay_message ("proof-failed", NULL, "%s", reason);
  g_free (self->last_error);
  self->last_error = g_strdup (reason);
  relay_retry_delay_fail (&self->proof_delay, clock);
}

void
relay_credential_reset_proof_delay (RelayCredential *self)
{
  relay_retry_delay_reset (&self->proof_delay);
}
