/* Calls to the daemon, with errors that a person can act on. */
#include "config.h"

#include "daemon-call.h"

#include <glib/gi18n-lib.h>

#include "push-relay-error.h"

/* Time for the bus to start the daemon, and then for the 20 s that Subscribe may take. */
#define TIMEOUT_MS (90 * 1000)
/* The second try can still reach the daemon that is exiting. */
#define MAX_TRIES 3

typedef struct {
  GDBusConnection *bus; /* (owned) */
  ClientCall call;      /* (owned) arguments */
  GTask *task;          /* (owned) */
  guint tries;
  guint max_tries;
} Request;

static void send_request (Request *request);

static void
request_free (Request *request)
{
  g_object_unref (request->bus);
  g_variant_unref (request->call.arguments);
  g_object_unref (request->task);
  g_free (request);
}

static gboolean
is_ownerless (const GError *error)
{
  return g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_SERVICE_UNKNOWN) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER);
}

static GError *
explain (const Request *request, GError *error)
{
  gboolean asked_to_start = !(request->call.flags & CLIENT_CALL_NO_START);

  g_dbus_error_strip_remote_error (error);
  if (error->domain == PUSH_RELAY_ERROR ||
      g_error_matches (error, G_IO_ERROR, G_IO_ERROR_DBUS_ERROR))
    return g_error_copy (error);

  if (is_ownerless (error) && asked_to_start && request->tries == 1)
    return g_error_new_literal (
        PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_INSTALLED,
        _ ("Push Relay is not installed. Install the push-relay package, or start push-relayd."));
  return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                      _ ("The Push Relay daemon did not answer: %s"), error->message);
}

static void
on_reply (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  g_autoptr (GError) error = NULL;
  GVariant *reply = g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);

  /* Every method that the library calls is safe to repeat. */
  if (g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY) &&
      request->tries < request->max_tries) {
    send_request (request);
    return;
  }

  if (reply)
    g_task_return_pointer (request->task, reply, (GDestroyNotify) g_variant_unref);
  else if (!g_task_return_error_if_cancelled (request->task))
    g_task_return_error (request->task, explain (request, error));
  request_free (request);
}

static void
send_request (Request *request)
{
  const ClientCall *call = &request->call;

  request->tries++;
  g_dbus_connection_call (
      request->bus, RELAY_BUS_NAME, RELAY_OBJECT_PATH,
      call->flags & CLIENT_CALL_PROPERTIES ? "org.freedesktop.DBus.Properties" : RELAY_INTERFACE,
      call->method, call->arguments, call->reply_type ? G_VARIANT_TYPE (call->reply_type) : NULL,
      call->flags & CLIENT_CALL_NO_START ? G_DBUS_CALL_FLAGS_NO_AUTO_START : G_DBUS_CALL_FLAGS_NONE,
      call->flags & CLIENT_CALL_NO_TIMEOUT ? G_MAXINT : TIMEOUT_MS,
      g_task_get_cancellable (request->task), on_reply, request);
}

static void
start_request (const ClientContext *context, const ClientCall *call, GTask *task, guint max_tries)
{
  Request *request = g_new0 (Request, 1);

  request->bus = g_object_ref (context->bus);
  request->call = *call;
  g_variant_ref_sink (request->call.arguments);
  request->task = g_object_ref (task);
  request->max_tries = max_tries;
  send_request (request);
}

void
client_call (const ClientContext *context, const ClientCall *call, GTask *task)
{
  start_request (context, call, task, MAX_TRIES);
}

void
client_call_in_background (const ClientContext *context, const ClientCall *call,
                           GAsyncReadyCallback callback, gpointer user_data)
{
  G_GNUC_UNUSED g_autoptr (GMainContextPusher) pusher =
      g_main_context_pusher_new (context->main_context);
  /* No source object: a waiting call must not keep the client alive. */
  g_autoptr (GTask) task = g_task_new (NULL, context->cancellable, callback, user_data);

  start_request (context, call, task, 1);
}

GVariant *
client_call_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

GVariant *
client_call_finish_for (gpointer source, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, source), NULL);
  return client_call_finish (result, error);
}

gboolean
client_call_succeeded (gpointer source, GAsyncResult *result, GError **error)
{
  g_autoptr (GVariant) reply = client_call_finish_for (source, result, error);

  return reply != NULL;
}

GSource *
client_attach_source (const ClientContext *context, GSource *source, GSourceFunc function,
                      gpointer user_data)
{
  g_source_set_callback (source, function, user_data, NULL);
  g_source_attach (source, context->main_context);
  return source;
}

void
client_clear_source (GSource **source)
{
  if (*source)
    g_source_destroy (*source);
  g_clear_pointer (source, g_source_unref);
}

gboolean
client_check_text (const char *text, const char *what, GError **error)
{
  if (g_utf8_validate (text, -1, NULL))
    return TRUE;
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
               /* Translators: %s is a name in the API, such as "topic" or "session". */
               _ ("The value of “%s” is not valid UTF-8."), what);
  return FALSE;
}
