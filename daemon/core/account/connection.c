/* Joins a transport to an MQTT session, for one connection. */
#include "config.h"

#include "core/account/connection.h"

#include "core/limits.h"
#include "util/log.h"

#include <glib/gi18n-lib.h>

/* Short enough that a waiting Subscribe learns why, before its own time is up. */
#define CONNECT_TIMEOUT (15 * G_TIME_SPAN_SECOND)
#define AUTH_TIMEOUT (10 * G_TIME_SPAN_SECOND)

static void
on_opened (gpointer user_data)
{
  RelayConnection *self = user_data;

  self->opened = TRUE;
  relay_schedule_queue (self->account->schedule);
}

static void
on_received (const guint8 *data, gsize length, gpointer user_data)
{
  RelayConnection *self = user_data;

  mqtt_session_feed (self->session, data, length, relay_now (self->account->context));
  relay_schedule_queue (self->account->schedule);
}

static void
on_lost (const char *reason, gpointer user_data)
{
  RelayConnection *self = user_data;

  self->loss = g_strdup (reason);
  relay_schedule_queue (self->account->schedule);
}

static MqttAuthentication
make_authentication (RelayConnection *self, const RelayCredential *credential)
{
  return (MqttAuthentication){appwrite_credential_method (credential->kind), credential->secret,
                              "projectId", self->account->project};
}

static MqttSession *
start_session (RelayConnection *self, const char *client_id, gboolean is_proof)
{
  const RelayAccountInfo *account = self->account;
  RelayConnector *connector = account->context->connector;
  MqttAuthentication authentication;
  MqttConnectOptions options = {
      .client_id = client_id,
      .clean_start = is_proof,
      .keep_alive = (guint16) connector->get_keep_alive (connector),
      .session_expiry = is_proof ? 0 : account->kind->session_expiry,
      .max_incoming = RELAY_MAX_PACKET_SIZE,
      .max_outgoing = account->kind->max_packet_size,
  };

  if (self->credential->kind == APPWRITE_CREDENTIAL_PASSWORD) {
    options.username = account->user_id;
    options.password = self->credential->secret;
  } else {
    authentication = make_authentication (self, self->credential);
    options.authentication = &authentication;
  }
  return mqtt_session_new (&options, account->schedule->now);
}

RelayConnection *
relay_connection_new (const RelayAccountInfo *account, RelayCredential *credential,
                      const char *proof_client_id)
{
  static const RelayTransportEvents events = {on_opened, on_received, on_lost};
  RelayConnection *self = g_new0 (RelayConnection, 1);
  RelayConnector *connector = account->context->connector;
  const char *client_id = proof_client_id != NULL ? proof_client_id : account->client_id;
  gint64 now = account->schedule->now;

  relay_debug ("connecting", NULL, "Connecting to %s as %s", account->url, client_id);
  relay_rate_limits_count_connect (account->rate_limits, now);
  relay_credential_begin_attempt (credential, proof_client_id != NULL, now);

  self->account = account;
  self->credential = relay_credential_ref (credential);
  self->answer_deadline = now + CONNECT_TIMEOUT;
  self->session = start_session (self, client_id, proof_client_id != NULL);
  self->transport = connector->connect (connector, account->dial_url, &events, self);
  return self;
}

static void
send_output (RelayConnection *self)
{
  gint64 now = relay_now (self->account->context);
  GBytes *output;

  while ((output = mqtt_session_take_output (self->session, now)) != NULL) {
    self->transport->send (self->transport, output);
    g_bytes_unref (output);
  }
  self->connect_sent = TRUE;
}

void
relay_connection_close (RelayConnection *self)
{
  if (self->accepted)
    mqtt_session_disconnect (self->session, MQTT_REASON_SUCCESS, FALSE);
  /* An attempt that is abandoned before its CONNECT went out must not send it now. */
  if (self->connect_sent)
    send_output (self);
  self->transport->close (self->transport);

  g_clear_pointer (&self->subscriptions, relay_broker_subscriptions_free);
  mqtt_session_free (self->session);
  relay_credential_unref (self->credential);
  g_clear_pointer (&self->next_credential, relay_credential_unref);
  g_free (self->loss);
  g_free (self);
}

void
relay_connection_close_for_good (RelayConnection *self)
{
  if (self->accepted)
    mqtt_session_disconnect (self->session, MQTT_REASON_SUCCESS, TRUE);
  relay_connection_close (self);
}

void
relay_connection_start_subscribing (RelayConnection *self, guint max_filters,
                                    const RelayBrokerSubscriptionEvents *events, gpointer user_data)
{
  self->subscriptions =
      relay_broker_subscriptions_new (self->account, self->session, max_filters, events, user_data);
}

static gint64
get_answer_deadline (const RelayConnection *self)
{
  if (self->subscriptions == NULL)
    return self->answer_deadline;
  return MIN (self->answer_deadline, relay_broker_subscriptions_get_deadline (self->subscriptions));
}

gboolean
relay_event_refuses_credential (const MqttEvent *event)
{
  return event->type == MQTT_EVENT_REFUSED &&
         (event->reason_code == MQTT_REASON_NOT_AUTHORIZED ||
          event->reason_code == MQTT_REASON_BAD_USER_NAME_OR_PASSWORD ||
          event->reason_code == MQTT_REASON_BANNED ||
          event->reason_code == MQTT_REASON_BAD_AUTHENTICATION_METHOD);
}

static void
take_event (RelayConnection *self, const MqttEvent *event)
{
  RelayClock *clock = self->account->context->clock;

  if (event->type == MQTT_EVENT_CONNECTED) {
    self->accepted = TRUE;
    self->accepted_at = self->account->schedule->now;
  } else if (event->type == MQTT_EVENT_REAUTHENTICATED) {
    relay_broker_subscriptions_reauthenticated (self->subscriptions,
                                                self->credential == self->next_credential);
    relay_credential_unref (self->credential);
    self->credential = g_steal_pointer (&self->next_credential);
  } else if (event->type == MQTT_EVENT_SUBSCRIBED || event->type == MQTT_EVENT_UNSUBSCRIBED) {
    relay_broker_subscriptions_take_answer (self->subscriptions, event);
  } else if (relay_event_refuses_credential (event)) {
    relay_message ("credential-refused", NULL, "%s refused a credential: %s", self->account->url,
                   event->reason);
    relay_credential_refuse (self->credential, clock, event->reason);
  }

  if (event->type == MQTT_EVENT_CONNECTED || event->type == MQTT_EVENT_REAUTHENTICATED) {
    self->answer_deadline = RELAY_NEVER;
    relay_credential_accept (self->credential, clock);
  }
}

gboolean
relay_connection_next_event (RelayConnection *self, MqttEvent *event)
{
  gint64 now = self->account->schedule->now;

  if (mqtt_session_next_event (self->session, now, event)) {
    take_event (self, event);
    return TRUE;
  }
  if (self->loss == NULL && now < get_answer_deadline (self))
    return FALSE;
  *event = (MqttEvent){
      .type = MQTT_EVENT_FAILED,
      .reason = self->loss != NULL ? self->loss : _ ("The broker did not answer in time."),
  };
  return TRUE;
}

char *
relay_connection_describe_end (const RelayConnection *self, const MqttEvent *event)
{
  const char *url = self->account->url;

  if (event->type == MQTT_EVENT_DISCONNECTED &&
      event->reason_code == MQTT_REASON_SESSION_TAKEN_OVER)
    return g_strdup_printf (
        _ ("Another client took over the session at %s. Give each device its own client-id."), url);
  if (self->accepted)
    return g_strdup_printf (_ ("Lost the connection to %s: %s"), url, event->reason);
  return g_strdup_printf (_ ("Cannot connect to %s: %s"), url, event->reason);
}

void
relay_connection_reauthenticate (RelayConnection *self, RelayCredential *credential)
{
  MqttAuthentication authentication = make_authentication (self, credential);
  gint64 now = self->account->schedule->now;

  relay_rate_limits_count_connect (self->account->rate_limits, now);
  self->next_credential = relay_credential_ref (credential);
  self->answer_deadline = now + AUTH_TIMEOUT;
  mqtt_session_reauthenticate (self->session, &authentication);
}

void
relay_connection_set_paused (RelayConnection *self, gboolean paused)
{
  if (paused != self->paused)
    self->transport->set_paused (self->transport, paused);
  self->paused = paused;
}

void
relay_connection_flush (RelayConnection *self)
{
  RelaySchedule *schedule = self->account->schedule;
  gint64 deadline;

  if (self->opened)
    send_output (self);
  deadline = MIN (mqtt_session_get_deadline (self->session), get_answer_deadline (self));
  if (deadline <= schedule->now)
    relay_schedule_queue (schedule);
  else
    relay_schedule_wake_at (schedule, deadline);
}
