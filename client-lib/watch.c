/* Keeps a client and the daemon up to date with each other, across the daemon's restarts. */
#include "config.h"

#include "watch.h"

#include <glib/gi18n-lib.h>

#include "push-relay-topic.h"
#include "status-private.h"

/* How long before a JWT's end the daemon asks for the next. */
#define EXPIRY_WARNING_SECONDS 60

struct ClientWatch {
  ClientContext *context;
  ClientReceiver *receiver;
  ClientPendingAcks *acks;
  gboolean started;

  PushRelayState state;
  char *reason;            /* (owned) (nullable) */
  PushRelayStatus *status; /* (owned) (nullable) */
  GListStore *topics;      /* (owned) made when first asked for */
  gboolean expiry_known;   /* no CredentialExpiring from before the client's time can matter */

  gboolean status_wanted;
  gboolean status_asked;
  gboolean may_start;
  GSource *idle; /* (owned) (nullable) */

  gboolean focused;
  GVariant *visible; /* (owned) (nullable) */
};

static void
set_state (ClientWatch *self, PushRelayState state, const char *reason)
{
  GObject *client = self->context->owner;

  g_object_freeze_notify (client);
  if (g_strcmp0 (self->reason, reason) != 0) {
    g_free (self->reason);
    self->reason = g_strdup (reason);
    g_object_notify (client, "reason");
  }
  if (self->state != state) {
    self->state = state;
    g_object_notify (client, "state");
  }
  g_object_thaw_notify (client);
}

static void
set_status (ClientWatch *self, PushRelayStatus *status)
{
  GVariant *keys = push_relay_status_get_variant (status);
  gboolean changed =
      !self->status || !g_variant_equal (push_relay_status_get_variant (self->status), keys);

  if (changed)
    g_set_object (&self->status, status);
  if (changed && self->topics)
    client_topics_update (self->topics, keys);
  set_state (self, push_relay_status_get_state (status), push_relay_status_get_reason (status));
  if (changed) {
    g_object_notify (self->context->owner, "status");
    g_signal_emit_by_name (self->context->owner, "status-changed");
  }
}

/* An app that was started for its credential was not there to hear the signal. */
static void
catch_up_on_expiry (ClientWatch *self, PushRelayStatus *status)
{
  gint64 expires = push_relay_status_get_expires (status);
  gint64 now = g_get_real_time () / G_USEC_PER_SEC;

  if (self->expiry_known)
    return;
  self->expiry_known = TRUE;
  if (expires != 0 && (expires - now <= EXPIRY_WARNING_SECONDS ||
                       push_relay_status_get_state (status) == PUSH_RELAY_STATE_NEEDS_CREDENTIAL))
    g_signal_emit_by_name (self->context->owner, "credential-expiring", expires);
}

static void
on_status (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  ClientWatch *self = user_data;
  G_GNUC_UNUSED g_autoptr (GObject) keep_alive = g_object_ref (self->context->owner);

  self->status_asked = FALSE;
  if (self->status_wanted)
    client_watch_refresh (self, FALSE);
  if (!reply) {
    set_state (self, PUSH_RELAY_STATE_UNAVAILABLE, error->message);
    return;
  }

  g_autoptr (PushRelayStatus) status = client_status_new (self->context->app, reply);
  set_status (self, status);
  catch_up_on_expiry (self, status);
}

static gboolean
ask_for_status (gpointer user_data)
{
  ClientWatch *self = user_data;
  ClientCall call = {"GetStatus", g_variant_new ("(s)", self->context->app), "(a{sv})",
                     self->may_start ? CLIENT_CALL_DEFAULT : CLIENT_CALL_NO_START};

  client_clear_source (&self->idle);
  self->status_wanted = self->may_start = FALSE;
  self->status_asked = TRUE;
  client_call_in_background (self->context, &call, on_status, self);
  return G_SOURCE_REMOVE;
}

/* From the main loop, so that a client that is only used with _sync calls leaves no call behind. */
void
client_watch_refresh (ClientWatch *self, gboolean may_start)
{
  self->status_wanted = TRUE;
  self->may_start |= may_start;
  if (!self->started || self->status_asked || self->idle)
    return;

  GSource *idle = g_idle_source_new ();
  g_source_set_priority (idle, G_PRIORITY_DEFAULT);
  self->idle = client_attach_source (self->context, idle, ask_for_status, self);
}

/* A failure needs no answer: both are sent again when the daemon or the sign-in is back. */
static void
send_focus (ClientWatch *self, gboolean focused)
{
  ClientCall call = {"SetFocused", g_variant_new ("(sb)", self->context->app, focused), NULL,
                     CLIENT_CALL_NO_START};

  client_call_in_background (self->context, &call, NULL, NULL);
}

static void
send_visible (ClientWatch *self, GVariant *match)
{
  ClientCall call = {"SetVisible", g_variant_new ("(s@a{sv})", self->context->app, match), NULL,
                     CLIENT_CALL_NO_START};

  client_call_in_background (self->context, &call, NULL, NULL);
}

static void
start_over (ClientWatch *self)
{
  if (self->focused)
    send_focus (self, TRUE);
  if (self->visible)
    send_visible (self, self->visible);
  client_watch_refresh (self, FALSE);
  client_receiver_rewind (self->receiver);
}

static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *name, GVariant *arguments, gpointer user_data)
{
  ClientWatch *self = user_data;

  if (g_str_equal (name, "StateChanged")) {
    start_over (self);
  } else if (g_str_equal (name, "SubscriptionsChanged")) {
    /* A move to an account that was connected already gives no other signal. */
    client_receiver_rewind (self->receiver);
    client_watch_refresh (self, FALSE);
    g_signal_emit_by_name (self->context->owner, "subscriptions-changed");
  } else if (g_str_equal (name, "StatusChanged") ||
             (g_str_equal (name, "MessagesAvailable") &&
              !client_receiver_is_receiving (self->receiver))) {
    client_watch_refresh (self, FALSE);
  } else if (g_str_equal (name, "CredentialExpiring") &&
             g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(sx)"))) {
    gint64 expires;

    g_variant_get (arguments, "(&sx)", NULL, &expires);
    self->expiry_known = TRUE;
    g_signal_emit_by_name (self->context->owner, "credential-expiring", expires);
  }
}

static void
on_name_owner_changed (GDBusConnection *bus, const char *sender, const char *path,
                       const char *interface, const char *name, GVariant *arguments,
                       gpointer user_data)
{
  ClientWatch *self = user_data;
  const char *owner;

  g_variant_get (arguments, "(&s&s&s)", NULL, NULL, &owner);
  if (*owner) {
    client_pending_acks_resume (self->acks);
    start_over (self);
    return;
  }

  /* With nothing subscribed the daemon exits on purpose, and any call brings it back. One that
   * could not start has given a better reason. */
  if (self->state != PUSH_RELAY_STATE_SIGNED_OUT && self->state != PUSH_RELAY_STATE_IDLE &&
      self->state != PUSH_RELAY_STATE_UNAVAILABLE)
    set_state (self, PUSH_RELAY_STATE_UNAVAILABLE, _ ("The Push Relay daemon has stopped."));
}

ClientWatch *
client_watch_new (ClientContext *context, ClientReceiver *receiver, ClientPendingAcks *acks)
{
  ClientWatch *self = g_new0 (ClientWatch, 1);

  self->context = context;
  self->receiver = receiver;
  self->acks = acks;
  return self;
}

void
client_watch_free (ClientWatch *self)
{
  g_free (self->reason);
  g_clear_object (&self->status);
  g_clear_object (&self->topics);
  g_clear_pointer (&self->visible, g_variant_unref);
  g_free (self);
}

void
client_watch_start (ClientWatch *self)
{
  self->started = TRUE;
  client_context_watch (self->context, on_signal, on_name_owner_changed, self);
  client_watch_refresh (self, TRUE);
  if (self->focused)
    send_focus (self, TRUE);
}

void
client_watch_stop (ClientWatch *self)
{
  if (!self->started)
    return;
  self->started = FALSE;
  client_clear_source (&self->idle);
  if (self->focused)
    send_focus (self, FALSE);
  if (self->visible)
    send_visible (self, g_variant_new ("a{sv}", NULL));
}

void
client_watch_forget_expiry (ClientWatch *self)
{
  self->expiry_known = TRUE;
}

void
client_watch_set_focused (ClientWatch *self, gboolean focused)
{
  self->focused = focused;
  if (self->started)
    send_focus (self, focused);
}

void
client_watch_set_visible (ClientWatch *self, GVariant *match)
{
  g_clear_pointer (&self->visible, g_variant_unref);
  self->visible = match ? g_variant_ref (match) : NULL;
}

PushRelayState
client_watch_get_state (ClientWatch *self)
{
  return self->state;
}

const char *
client_watch_get_reason (ClientWatch *self)
{
  return self->reason;
}

PushRelayStatus *
client_watch_get_status (ClientWatch *self)
{
  return self->status;
}

GListModel *
client_watch_ensure_topics (ClientWatch *self)
{
  if (!self->topics) {
    self->topics = g_list_store_new (PUSH_RELAY_TYPE_TOPIC);
    if (self->status)
      client_topics_update (self->topics, push_relay_status_get_variant (self->status));
  }
  return G_LIST_MODEL (self->topics);
}
