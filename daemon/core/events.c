/* Turns what happens on an account's links into facts: verdicts, proof, trouble and messages. */
#include "config.h"

#include "core/events.h"

#include "core/app.h"
#include "core/batch.h"
#include "core/claims.h"
#include "core/connection.h"
#include "mqtt/reason.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* A connection that lasted this long starts the back-off over. */
#define STEADY_TIME G_TIME_SPAN_MINUTE

static void
set_trouble (char **trouble, char *reason)
{
  /* Once, not at each retry. */
  if (g_strcmp0 (*trouble, reason) != 0)
    g_message ("%s", reason);
  g_free (*trouble);
  *trouble = reason;
}

/* Gives proof to each app whose credential is an accepted one. */
static void
grant_proof (RelayAccount *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    RelayApp *app = self->apps->pdata[i];
    GError *error = NULL;

    if (relay_app_is_proven (app) || !relay_app_has_verdict (app, RELAY_VERDICT_ACCEPTED))
      continue;
    if (relay_app_save_flags (app, app->flags | RELAY_APP_PROVEN, &error)) {
      app->readable = TRUE;
      app->subscriptions_changed = TRUE;
      relay_app_wants_changed (app);
    } else {
      relay_credential_doubt (app->credential);
      relay_connection_wait_for_room (self, error, 0);
    }
  }
}

/* The proof is stored before the next packet is read, which may be a message for these apps. */
static void
accept_credential (RelayAccount *self, RelayCredential *credential)
{
  relay_credential_accept (credential, self->relay->context.clock);
  grant_proof (self);
}

static gboolean
refuses_credential (const MqttEvent *event)
{
  return event->type == MQTT_EVENT_REFUSED &&
         (event->reason_code == MQTT_REASON_NOT_AUTHORIZED ||
          event->reason_code == MQTT_REASON_BAD_USER_NAME_OR_PASSWORD ||
          event->reason_code == MQTT_REASON_BANNED ||
          event->reason_code == MQTT_REASON_BAD_AUTHENTICATION_METHOD);
}

static void
refuse_credential (RelayAccount *self, RelayCredential *credential, const MqttEvent *event)
{
  g_message ("%s refused a credential: %s", self->url, event->reason);
  relay_credential_refuse (credential, self->relay->context.clock, event->reason);
}

static char *
describe_end (RelayAccount *self, const RelayLink *link, const MqttEvent *event)
{
  if (event->type == MQTT_EVENT_DISCONNECTED &&
      event->reason_code == MQTT_REASON_SESSION_TAKEN_OVER)
    return g_strdup_printf (
        _ ("Another client took over the session at %s. Give each device its own client-id."),
        self->url);
  if (link->accepted)
    return g_strdup_printf (_ ("Lost the connection to %s: %s"), self->url, event->reason);
  return g_strdup_printf (_ ("Cannot connect to %s: %s"), self->url, event->reason);
}

/* `credential`: only the calls of the apps that hold it, or of all for NULL. */
static void
fail_waiting_calls (RelayAccount *self, const RelayCredential *credential, const char *reason)
{
  g_autoptr (GError) error =
      g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE, reason);

  for (guint i = 0; i < self->apps->len; i++) {
    RelayApp *app = self->apps->pdata[i];

    /* The calls of an app that needs a credential are about to fail with that. */
    if ((credential == NULL || app->credential == credential) &&
        relay_app_explain_credential (app) == NULL)
      relay_claims_fail_all (app, error);
  }
}

static void
end_link (RelayAccount *self, const MqttEvent *event)
{
  RelayLink *link = self->link;

  if (refuses_credential (event)) {
    refuse_credential (self, link->credential, event);
    g_clear_pointer (&self->trouble, g_free);
    relay_connection_close (&self->link);
    return;
  }

  set_trouble (&self->trouble, describe_end (self, link, event));
  if (!link->accepted)
    fail_waiting_calls (self, NULL, self->trouble);
  else if (self->now - link->accepted_at >= STEADY_TIME)
    relay_backoff_reset (&self->backoff);
  relay_backoff_fail (&self->backoff, self->relay->context.clock);

  /* It may be about the old credential or the new; only the next CONNACK can tell. */
  if (event->type == MQTT_EVENT_DISCONNECTED && event->reason_code == MQTT_REASON_NOT_AUTHORIZED) {
    if (link->credential->verdict == RELAY_VERDICT_ACCEPTED)
      relay_credential_doubt (link->credential);
    if (link->next_credential != NULL && link->next_credential != link->credential)
      relay_backoff_hurry (&self->backoff);
  }
  relay_connection_close (&self->link);
}

static void
take_event (RelayAccount *self, const MqttEvent *event)
{
  switch (event->type) {
  case MQTT_EVENT_CONNECTED:
    g_debug ("Connected to %s", self->url);
    g_clear_pointer (&self->trouble, g_free);
    G_GNUC_FALLTHROUGH;
  case MQTT_EVENT_REAUTHENTICATED:
    accept_credential (self, self->link->credential);
    break;
  case MQTT_EVENT_REFUSED:
  case MQTT_EVENT_DISCONNECTED:
  case MQTT_EVENT_FAILED:
    end_link (self, event);
    break;
  default:
    break;
  }
}

static void
read_link (RelayAccount *self)
{
  RelayBatch batch = {self};
  MqttEvent event;

  while (self->link != NULL && relay_link_next_event (self->link, self->now, &event)) {
    if (event.type == MQTT_EVENT_MESSAGE)
      relay_batch_add (&batch, &event);
    else if (relay_batch_commit (&batch))
      take_event (self, &event);
  }
  relay_batch_commit (&batch);
}

/* The first event of a proof is its last. */
static void
read_proof (RelayAccount *self, RelayLink **slot)
{
  g_autoptr (RelayCredential) credential = NULL;
  MqttEvent event;

  if (*slot == NULL || !relay_link_next_event (*slot, self->now, &event))
    return;

  credential = relay_credential_ref ((*slot)->credential);
  if (event.type == MQTT_EVENT_CONNECTED) {
    accept_credential (self, credential);
  } else if (refuses_credential (&event)) {
    refuse_credential (self, credential, &event);
  } else if (credential->verdict == RELAY_VERDICT_UNKNOWN) {
    set_trouble (&credential->trouble, describe_end (self, *slot, &event));
    relay_backoff_fail (&credential->backoff, self->relay->context.clock);
    fail_waiting_calls (self, credential, credential->trouble);
  }
  relay_connection_close (slot);
}

void
relay_events_read (RelayAccount *self)
{
  /* The keyring may have given an app a credential that was accepted while it was locked. */
  grant_proof (self);
  for (guint i = 0; i < RELAY_PARALLEL_PROOFS; i++)
    read_proof (self, &self->proofs[i]);
  read_link (self);
}
