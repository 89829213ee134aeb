/* Joins a transport to an MQTT session, for one connection. */
#include "config.h"

#include "core/link.h"

#include "appwrite/broker-limits.h"
#include "core/limits.h"
#include "mqtt/reason.h"

#include <glib/gi18n-lib.h>

/* Short enough that a waiting Subscribe learns why, before its own time is up. */
#define CONNECT_TIME (15 * G_TIME_SPAN_SECOND)
#define AUTH_TIME (10 * G_TIME_SPAN_SECOND)

#define SESSION_EXPIRY_SECONDS (7 * 24 * 60 * 60)

static gint64
get_now (RelayLink *self)
{
  return self->context->clock->monotonic (self->context->clock);
}

static void
on_opened (gpointer user_data)
{
  RelayLink *self = user_data;

  self->opened = TRUE;
  self->context->clock->set_timer (self->step, 0);
}

static void
on_received (const guint8 *data, gsize length, gpointer user_data)
{
  RelayLink *self = user_data;

  mqtt_session_feed (self->session, data, length, get_now (self));
  self->context->clock->set_timer (self->step, 0);
}

static void
on_lost (const char *reason, gpointer user_data)
{
  RelayLink *self = user_data;

  self->lost = g_strdup (reason);
  self->context->clock->set_timer (self->step, 0);
}

static const RelayTransportEvents transport_events = {on_opened, on_received, on_lost};

static MqttAuthentication
make_authentication (RelayLink *self, const RelayCredential *credential)
{
  return (MqttAuthentication){appwrite_credential_method (credential->kind), credential->secret,
                              "projectId", self->project};
}

static MqttSession *
start_session (RelayLink *self, const RelayLinkTarget *target)
{
  MqttAuthentication authentication;
  MqttConnectOptions options = {
      .client_id = target->client_id,
      .clean_start = target->proof_only,
      .keep_alive = (guint16) self->context->keep_alive,
      .max_incoming = RELAY_MAX_PACKET_SIZE,
  };

  if (self->credential->kind == APPWRITE_CREDENTIAL_PASSWORD) {
    options.username = target->user_id;
    options.password = self->credential->secret;
    options.session_expiry = target->proof_only ? 0 : SESSION_EXPIRY_SECONDS;
  } else {
    authentication = make_authentication (self, self->credential);
    options.authentication = &authentication;
    options.max_outgoing = APPWRITE_MAX_PACKET_SIZE;
  }
  return mqtt_session_new (&options, get_now (self));
}

RelayLink *
relay_link_new (const RelayContext *context, const RelayLinkTarget *target,
                RelayCredential *credential, RelayTimer *step)
{
  RelayLink *self = g_new0 (RelayLink, 1);

  self->context = context;
  self->step = step;
  self->project = g_strdup (target->project);
  self->credential = relay_credential_ref (credential);
  self->answer_deadline = get_now (self) + CONNECT_TIME;
  self->filters = relay_filters_new (credential->kind != APPWRITE_CREDENTIAL_PASSWORD);
  self->session = start_session (self, target);
  self->transport =
      context->connector->connect (context->connector, target->url, &transport_events, self);
  return self;
}

void
relay_link_close (RelayLink *self, gboolean for_good)
{
  if (self->accepted)
    mqtt_session_disconnect (self->session, MQTT_REASON_SUCCESS, for_good);
  /* An attempt that is abandoned before its CONNECT went out must not send it now. */
  if (self->connect_sent)
    relay_link_flush (self, get_now (self));
  self->transport->close (self->transport);

  mqtt_session_free (self->session);
  relay_filters_free (self->filters);
  relay_credential_unref (self->credential);
  g_clear_pointer (&self->next_credential, relay_credential_unref);
  g_free (self->project);
  g_free (self->lost);
  g_free (self);
}

static void
finish_reauthentication (RelayLink *self)
{
  relay_filters_reauthenticated (self->filters, self->credential == self->next_credential);
  relay_credential_unref (self->credential);
  self->credential = g_steal_pointer (&self->next_credential);
  self->answer_deadline = RELAY_NEVER;
}

static gint64
get_answer_deadline (RelayLink *self)
{
  return MIN (self->answer_deadline, relay_filters_get_deadline (self->filters));
}

gboolean
relay_link_next_event (RelayLink *self, gint64 now, MqttEvent *event)
{
  if (!mqtt_session_next_event (self->session, now, event)) {
    if (self->lost == NULL && now < get_answer_deadline (self))
      return FALSE;
    *event = (MqttEvent){
        .type = MQTT_EVENT_FAILED,
        .reason = self->lost != NULL ? self->lost : _ ("The broker did not answer in time."),
    };
  }

  if (event->type == MQTT_EVENT_CONNECTED) {
    self->accepted = TRUE;
    self->accepted_at = now;
    self->answer_deadline = RELAY_NEVER;
  } else if (event->type == MQTT_EVENT_REAUTHENTICATED) {
    finish_reauthentication (self);
  } else if (event->type == MQTT_EVENT_SUBSCRIBED || event->type == MQTT_EVENT_UNSUBSCRIBED) {
    relay_filters_take_answer (self->filters, event,
                               self->credential->kind == APPWRITE_CREDENTIAL_JWT);
  }
  return TRUE;
}

void
relay_link_reauthenticate (RelayLink *self, RelayCredential *credential, gint64 now)
{
  MqttAuthentication authentication = make_authentication (self, credential);

  self->next_credential = relay_credential_ref (credential);
  self->answer_deadline = now + AUTH_TIME;
  mqtt_session_reauthenticate (self->session, &authentication);
}

gint64
relay_link_flush (RelayLink *self, gint64 now)
{
  if (self->opened) {
    GBytes *output;

    while ((output = mqtt_session_take_output (self->session, now)) != NULL) {
      self->transport->send (self->transport, output);
      g_bytes_unref (output);
    }
    self->connect_sent = TRUE;
  }
  return MIN (mqtt_session_get_deadline (self->session), get_answer_deadline (self));
}
