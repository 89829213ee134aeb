/* Calls to the daemon, with errors that a person can act on. */
#include "config.h"

#include "daemon-call.h"

#include <glib/gi18n-lib.h>

#include "bus-permission.h"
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
  GError *refusal; /* (owned) (nullable) kept while the daemon is asked for its version */
} Request;

static void send_request (Request *request);
static void start_request (GDBusConnection *bus, const ClientCall *call, GTask *task,
                           guint max_tries);

static void
request_free (Request *request)
{
  g_object_unref (request->bus);
  g_variant_unref (request->call.arguments);
  g_object_unref (request->task);
  g_clear_error (&request->refusal);
  g_free (request);
}

static gboolean
is_ownerless (const GError *error)
{
  return g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_SERVICE_UNKNOWN) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER);
}

static GError *
make_too_old_error (const char *what)
{
  return g_error_new (
      PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SUPPORTED,
      /* Translators: %s is a name in the API, such as "SetBadge" or "join". */
      _ ("The running Push Relay daemon is too old for “%s”. Upgrade the push-relay "
         "package to 0.2 or later."),
      what);
}

static GError *
explain (const Request *request, GError *error)
{
  gboolean asked_to_start = !(request->call.flags & CLIENT_CALL_NO_START);

  g_dbus_error_strip_remote_error (error);
  if (error->domain == PUSH_RELAY_ERROR ||
      g_error_matches (error, G_IO_ERROR, G_IO_ERROR_DBUS_ERROR))
    return g_error_copy (error);

  if (g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD))
    return make_too_old_error (request->call.method);
  if ((is_ownerless (error) || g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_ACCESS_DENIED)) &&
      client_lacks_bus_permission ("/.flatpak-info"))
    return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_ACCESS_DENIED,
                        /* Translators: %s is an option of Flatpak. */
                        _ ("This Flatpak may not talk to Push Relay. Add %s to the finish-args of "
                           "its manifest."),
                        "--talk-name=" RELAY_BUS_NAME);
  if (is_ownerless (error) && asked_to_start && request->tries == 1)
    return g_error_new_literal (
        PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_INSTALLED,
        _ ("Push Relay is not installed. Install the push-relay package, or start push-relayd."));
  return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                      _ ("The Push Relay daemon did not answer: %s"), error->message);
}

static void
on_interface_version (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  g_autoptr (GVariant) reply = client_call_finish (result, NULL);

  g_task_return_error (request->task, client_read_interface_version (reply) == 1
                                          ? make_too_old_error (request->call.new_key)
                                          : g_steal_pointer (&request->refusal));
  request_free (request);
}

/* A version 1 daemon calls a key that it does not know an invalid argument, which would send the
 * developer looking for a typing mistake. */
static void
explain_refusal (Request *request, GError *error)
{
  g_autoptr (GTask) task =
      g_task_new (NULL, g_task_get_cancellable (request->task), on_interface_version, request);
  ClientCall call = client_call_for_property ("InterfaceVersion");

  request->refusal = explain (request, error);
  start_request (request->bus, &call, task, 1);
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

  if (request->call.new_key &&
      g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT)) {
    explain_refusal (request, error);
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
      request->bus, RELAY_BUS_NAME, RELAY_OBJECT_PATH, call->interface ?: RELAY_INTERFACE,
      call->method, call->arguments, call->reply_type ? G_VARIANT_TYPE (call->reply_type) : NULL,
      call->flags & CLIENT_CALL_NO_START ? G_DBUS_CALL_FLAGS_NO_AUTO_START : G_DBUS_CALL_FLAGS_NONE,
      call->flags & CLIENT_CALL_NO_TIMEOUT ? G_MAXINT : TIMEOUT_MS,
      g_task_get_cancellable (request->task), on_reply, request);
}

static void
start_request (GDBusConnection *bus, const ClientCall *call, GTask *task, guint max_tries)
{
  Request *request = g_new0 (Request, 1);

  request->bus = g_object_ref (call->bus ?: bus);
  request->call = *call;
  g_variant_ref_sink (request->call.arguments);
  request->task = g_object_ref (task);
  request->max_tries = max_tries;
  send_request (request);
}

ClientCall
client_call_for_property (const char *name)
{
  return (ClientCall){"Get", g_variant_new ("(ss)", RELAY_INTERFACE, name), "(v)",
                      .interface = "org.freedesktop.DBus.Properties"};
}

guint
client_read_interface_version (GVariant *reply)
{
  g_autoptr (GVariant) version = NULL;

  if (!reply)
    return 0;
  g_variant_get (reply, "(v)", &version);
  return g_variant_get_uint32 (version);
}

GTask *
client_task_new (gpointer source, gpointer tag, GCancellable *cancellable,
                 GAsyncReadyCallback callback, gpointer user_data)
{
  GTask *task = g_task_new (source, cancellable, callback, user_data);

  /* In parentheses, as the macro would name the task "tag". */
  (g_task_set_source_tag) (task, tag);
  return task;
}

void
client_call (const ClientContext *context, const ClientCall *call, GTask *task)
{
  start_request (context->bus, call, task, MAX_TRIES);
}

void
client_call_in_background (const ClientContext *context, const ClientCall *call,
                           GAsyncReadyCallback callback, gpointer user_data)
{
  G_GNUC_UNUSED g_autoptr (GMainContextPusher) pusher =
      g_main_context_pusher_new (context->main_context);
  /* No source object: a waiting call must not keep the client alive. */
  g_autoptr (GTask) task = g_task_new (NULL, context->cancellable, callback, user_data);

  start_request (context->bus, call, task, 1);
}

GVariant *
client_call_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

GVariant *
client_call_finish_for (gpointer source, gpointer tag, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, source), NULL);
  g_return_val_if_fail (g_async_result_is_tagged (result, tag), NULL);
  return client_call_finish (result, error);
}

gboolean
client_call_succeeded (gpointer source, gpointer tag, GAsyncResult *result, GError **error)
{
  g_autoptr (GVariant) reply = client_call_finish_for (source, tag, result, error);

  return reply != NULL;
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

GVariant *
client_strv_to_variant (const char *const *texts, const char *what, GError **error)
{
  gssize count = 0;

  for (; texts && texts[count]; count++) {
    if (!client_check_text (texts[count], what, error))
      return NULL;
  }
  return g_variant_new_strv (texts, count);
}
