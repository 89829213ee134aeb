/* How a client, or a list of apps, reaches the daemon. */
#include "config.h"

#include "daemon-call.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#include "util/backoff.h"

#define POLICY_GROUP "Session Bus Policy"
/* Time for the bus to start the daemon, and then for the 20 s that Subscribe may take. */
#define TIMEOUT_MS (90 * 1000)
/* The second try can still reach the daemon that is exiting. */
#define MAX_TRIES 3
#define FIRST_DELAY_MS 500
#define MAX_DELAY_MS (5 * 60 * 1000)

typedef struct {
  ClientFunc function;
  gpointer data;
  GDestroyNotify destroy;
} Invocation;

static void
invocation_free (gpointer data)
{
  Invocation *invocation = data;

  if (invocation->destroy && invocation->data)
    invocation->destroy (invocation->data);
  g_free (invocation);
}

void
client_context_init (ClientContext *self, gpointer owner)
{
  static gsize initialised;

  if (g_once_init_enter (&initialised)) {
    bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
    bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
    /* GDBus must know the error names before the first reply comes. */
    push_relay_error_quark ();
    g_once_init_leave (&initialised, 1);
  }

  self->owner = owner;
  self->main_context = g_main_context_ref_thread_default ();
  self->cancellable = g_cancellable_new ();
  self->invocations = g_async_queue_new_full (invocation_free);
}

void
client_context_clear (ClientContext *self)
{
  g_async_queue_unref (self->invocations);
  g_object_unref (self->cancellable);
  g_main_context_unref (self->main_context);
  g_clear_object (&self->bus);
  g_free (self->app);
}

gboolean
client_context_connect (ClientContext *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (!self->bus)
    self->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, cancellable, &cause);
  if (self->bus)
    return TRUE;

  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                 _ ("Push Relay needs a D-Bus session bus, and none was found: %s"),
                 cause->message);
  return FALSE;
}

static gboolean
run_invocations (gpointer user_data)
{
  ClientContext *self = user_data;
  Invocation *invocation;

  while ((invocation = g_async_queue_try_pop (self->invocations))) {
    invocation->function (self->owner, invocation->data);
    invocation_free (invocation);
  }
  return G_SOURCE_REMOVE;
}

static void
unref_owner (gpointer user_data)
{
  g_object_unref (((ClientContext *) user_data)->owner);
}

void
client_context_invoke (ClientContext *self, ClientFunc function, gpointer data,
                       GDestroyNotify destroy)
{
  Invocation *invocation = g_new (Invocation, 1);

  *invocation = (Invocation){function, data, destroy};
  g_async_queue_push (self->invocations, invocation);

  /* g_main_context_invoke() would defer inside every _sync call, which has a context of its own,
   * and a script may never run the main loop. */
  if (g_main_context_acquire (self->main_context)) {
    run_invocations (self);
    g_main_context_release (self->main_context);
    return;
  }

  g_autoptr (GSource) idle = g_idle_source_new ();
  g_object_ref (self->owner);
  g_source_set_priority (idle, G_PRIORITY_HIGH);
  g_source_set_callback (idle, run_invocations, self, unref_owner);
  g_source_attach (idle, self->main_context);
}

void
client_context_watch (ClientContext *self, GDBusSignalCallback on_signal,
                      GDBusSignalCallback on_name_owner_changed, gpointer user_data)
{
  g_main_context_push_thread_default (self->main_context);
  self->signal_watch = g_dbus_connection_signal_subscribe (
      self->bus, RELAY_BUS_NAME, RELAY_INTERFACE, NULL, RELAY_OBJECT_PATH, self->app,
      G_DBUS_SIGNAL_FLAGS_NONE, on_signal, user_data, NULL);
  self->name_watch = g_dbus_connection_signal_subscribe (
      self->bus, "org.freedesktop.DBus", "org.freedesktop.DBus", "NameOwnerChanged",
      "/org/freedesktop/DBus", RELAY_BUS_NAME, G_DBUS_SIGNAL_FLAGS_NONE, on_name_owner_changed,
      user_data, NULL);
  g_main_context_pop_thread_default (self->main_context);
}

void
client_context_stop (ClientContext *self)
{
  if (self->signal_watch) {
    g_dbus_connection_signal_unsubscribe (self->bus, self->signal_watch);
    g_dbus_connection_signal_unsubscribe (self->bus, self->name_watch);
    self->signal_watch = self->name_watch = 0;
  }
  g_cancellable_cancel (self->cancellable);
}

GSource *
client_attach_source (const ClientContext *self, GSource *source, GSourceFunc function,
                      gpointer user_data)
{
  g_source_set_callback (source, function, user_data, NULL);
  g_source_attach (source, self->main_context);
  return source;
}

void
client_clear_source (GSource **source)
{
  if (*source)
    g_source_destroy (*source);
  g_clear_pointer (source, g_source_unref);
}

/* `a.b.*` covers `a.b` and every name below it. */
static gboolean
covers_daemon (const char *pattern)
{
  if (!g_str_has_suffix (pattern, ".*"))
    return g_str_equal (pattern, RELAY_BUS_NAME);
  return strncmp (RELAY_BUS_NAME ".", pattern, strlen (pattern) - 1) == 0;
}

/* The bus proxy reports a name that it hides as one that does not exist, so the error alone cannot
 * tell. See flatpak-metadata(5). */
gboolean
client_lacks_bus_permission (const char *info_path)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();

  if (!g_key_file_load_from_file (info, info_path, G_KEY_FILE_NONE, NULL))
    return FALSE;

  g_auto (GStrv) sockets = g_key_file_get_string_list (info, "Context", "sockets", NULL, NULL);
  if (sockets && g_strv_contains ((const char *const *) sockets, "session-bus"))
    return FALSE;

  g_auto (GStrv) patterns = g_key_file_get_keys (info, POLICY_GROUP, NULL, NULL);
  for (gsize i = 0; patterns && patterns[i]; i++) {
    g_autofree char *policy = g_key_file_get_string (info, POLICY_GROUP, patterns[i], NULL);

    if (covers_daemon (patterns[i]) &&
        (g_strcmp0 (policy, "talk") == 0 || g_strcmp0 (policy, "own") == 0))
      return FALSE;
  }
  return TRUE;
}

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

  if (g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD))
    return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SUPPORTED,
                        /* Translators: %s is a name in the API, such as "SetBadge". */
                        _ ("The running Push Relay daemon is too old for “%s”."),
                        request->call.method);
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
  start_request (context->bus, call, task, call->flags & CLIENT_CALL_NO_TIMEOUT ? 1 : MAX_TRIES);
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

void
client_skip_call (GTask *task)
{
  g_task_return_pointer (task, g_variant_ref_sink (g_variant_new ("()")),
                         (GDestroyNotify) g_variant_unref);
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

ClientWait
client_wait_begin (void)
{
  ClientWait wait = {.context = g_main_context_new ()};

  g_main_context_push_thread_default (wait.context);
  return wait;
}

void
client_wait_on_ready (GObject *source, GAsyncResult *result, gpointer user_data)
{
  ClientWait *self = user_data;

  self->result = g_object_ref (result);
}

GAsyncResult *
client_wait_for_result (ClientWait *self)
{
  while (!self->result)
    g_main_context_iteration (self->context, TRUE);
  return self->result;
}

void
client_wait_clear (ClientWait *self)
{
  g_clear_object (&self->result);
  g_main_context_pop_thread_default (self->context);
  g_clear_pointer (&self->context, g_main_context_unref);
}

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
  gboolean was_stable =
      now - self->failed_at > self->delay_ms * G_TIME_SPAN_MILLISECOND + G_TIME_SPAN_MINUTE;

  self->delay_ms =
      (guint) relay_backoff_double (was_stable ? 0 : self->delay_ms, FIRST_DELAY_MS, MAX_DELAY_MS);
  self->failed_at = now;
  self->timer =
      client_attach_source (self->context, g_timeout_source_new (self->delay_ms), on_timer, self);
}

static gboolean
should_report (const ClientRetry *self, const GError *error)
{
  /* One failed call may only mean that the daemon is restarting. */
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
  if (should_report (self, error)) {
    g_clear_error (&self->reported);
    self->reported = g_error_copy (error);
    g_signal_emit_by_name (self->context->owner, "failed", error);
  }
}

void
client_retry_reset (ClientRetry *self)
{
  client_clear_source (&self->timer);
  g_clear_error (&self->reported);
  self->failures = 0;
}
