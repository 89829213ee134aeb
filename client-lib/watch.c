/* Follows the daemon's signals, and its comings and goings. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "client.h"

/* How long before a JWT's end the daemon asks for the next. */
#define EXPIRY_NOTICE_SECONDS 60

static void
set_state (PushRelayClient *self, PushRelayState state, const char *reason)
{
  GObject *object = G_OBJECT (self);

  g_object_freeze_notify (object);
  if (g_strcmp0 (self->reason, reason) != 0) {
    g_free (self->reason);
    self->reason = g_strdup (reason);
    g_object_notify (object, "reason");
  }
  if (self->state != state) {
    self->state = state;
    g_object_notify (object, "state");
  }
  g_object_thaw_notify (object);
}

/* An app that was started for its credential was not there to hear the signal. */
static void
catch_up_on_expiry (PushRelayClient *self, PushRelayStatus *status)
{
  gint64 expires = push_relay_status_get_expires (status);
  gint64 now = g_get_real_time () / G_USEC_PER_SEC;

  if (self->expiry_known)
    return;
  self->expiry_known = TRUE;
  if (expires != 0 && (expires - now <= EXPIRY_NOTICE_SECONDS ||
                       push_relay_status_get_state (status) == PUSH_RELAY_STATE_NEEDS_CREDENTIAL))
    g_signal_emit_by_name (self, "credential-expiring", expires);
}

static void
on_status (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  g_autoptr (PushRelayClient) self = g_object_ref (user_data);
  if (!reply) {
    set_state (self, PUSH_RELAY_STATE_UNAVAILABLE, error->message);
    return;
  }

  g_autoptr (PushRelayStatus) status = client_status_new (reply);
  set_state (self, push_relay_status_get_state (status), push_relay_status_get_reason (status));
  catch_up_on_expiry (self, status);
}

static void
ask_for_status (PushRelayClient *self, ClientCallFlags flags)
{
  ClientCall call = {"GetStatus", g_variant_new ("(s)", self->context.app), "(a{sv})", flags};

  client_call_in_background (&self->context, &call, on_status, self);
}

/* A failure needs no answer: the focus is sent again when the daemon or the sign-in is back. */
void
client_send_focus (PushRelayClient *self)
{
  ClientCall call = {"SetFocused", g_variant_new ("(sb)", self->context.app, self->focused), NULL,
                     CLIENT_CALL_NO_START};

  client_call_in_background (&self->context, &call, NULL, NULL);
}

static void
start_over (PushRelayClient *self)
{
  if (self->focused)
    client_send_focus (self);
  ask_for_status (self, CLIENT_CALL_NO_START);
  client_receiver_rewind (self->receiver);
}

static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *name, GVariant *arguments, gpointer user_data)
{
  PushRelayClient *self = user_data;

  if (g_str_equal (name, "StateChanged")) {
    start_over (self);
  } else if (g_str_equal (name, "SubscriptionsChanged")) {
    /* This is all that tells of a move to an account that was connected already. */
    client_receiver_rewind (self->receiver);
    g_signal_emit_by_name (self, "subscriptions-changed");
  } else if (g_str_equal (name, "CredentialExpiring") &&
             g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(sx)"))) {
    gint64 expires;

    g_variant_get (arguments, "(&sx)", NULL, &expires);
    self->expiry_known = TRUE;
    g_signal_emit_by_name (self, "credential-expiring", expires);
  }
}

static void
on_owner_changed (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                  const char *name, GVariant *arguments, gpointer user_data)
{
  PushRelayClient *self = user_data;
  const char *owner;

  g_variant_get (arguments, "(&s&s&s)", NULL, NULL, &owner);
  if (*owner) {
    client_pending_acks_resume (self->acks);
    start_over (self);
    return;
  }

  /* With nothing subscribed the daemon exits on purpose, and any call brings it back. */
  if (self->state != PUSH_RELAY_STATE_SIGNED_OUT && self->state != PUSH_RELAY_STATE_IDLE)
    set_state (self, PUSH_RELAY_STATE_UNAVAILABLE, _ ("The Push Relay daemon has stopped."));
}

void
client_watch_start (PushRelayClient *self)
{
  G_GNUC_UNUSED g_autoptr (GMainContextPusher) pusher =
      g_main_context_pusher_new (self->context.main_context);

  self->signal_watch = g_dbus_connection_signal_subscribe (
      self->context.bus, RELAY_BUS_NAME, RELAY_INTERFACE, NULL, RELAY_OBJECT_PATH,
      self->context.app, G_DBUS_SIGNAL_FLAGS_NONE, on_signal, self, NULL);
  self->owner_watch = g_dbus_connection_signal_subscribe (
      self->context.bus, "org.freedesktop.DBus", "org.freedesktop.DBus", "NameOwnerChanged",
      "/org/freedesktop/DBus", RELAY_BUS_NAME, G_DBUS_SIGNAL_FLAGS_NONE, on_owner_changed, self,
      NULL);
  ask_for_status (self, CLIENT_CALL_DEFAULT);
  if (self->focused)
    client_send_focus (self);
}

void
client_watch_stop (PushRelayClient *self)
{
  g_dbus_connection_signal_unsubscribe (self->context.bus, self->signal_watch);
  g_dbus_connection_signal_unsubscribe (self->context.bus, self->owner_watch);
  /* The process may stay on the bus, and with it the focus. */
  if (self->focused) {
    self->focused = FALSE;
    client_send_focus (self);
  }
}
