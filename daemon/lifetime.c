/* Runs the main loop, and leaves the bus in such a way that no call is lost.
 *
 * A daemon that cannot start takes the name all the same and fails each call with the cause, since
 * the bus would tell its callers only of an exit status. If the cause is another session's daemon,
 * it stays so until that one is gone.
 *
 * A daemon that was started by hand then serves until it is stopped. One that the bus can start
 * again (--exit-when-idle) also leaves when it is idle or outdated. It is outdated when its program
 * has been replaced or removed, or when a login has given systemd another environment than ours.
 * To leave, it releases the name, answers what was already on its way, and has the bus start a
 * successor if there is work for one.
 */
#include "config.h"

#include "lifetime.h"

#include "install.h"
#include "process.h"
#include "push-relay-error.h"
#include "util/files.h"
#include "util/log.h"
#include "util/systemd.h"

#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/inotify.h>
#include <sysexits.h>
#include <unistd.h>

#define IDLE_MS 60000
/* A login starts the daemon also for someone who has no app. */
#define UNUSED_IDLE_MS 5000
/* Proxies call the unique name, and need a moment to learn that it no longer serves. */
#define DRAIN_MS 250
/* A Subscribe, or a Receive with the default time-out, ends within 20 s. */
#define FINISH_MS 21000
/* An app that listens always has a call open, so an outdated daemon waits only for quick ones. */
#define OUTDATED_FINISH_MS 1500
/* A predecessor frees the state folder within this time, and calls wait in the bus meanwhile. */
#define PREDECESSOR_TIME (3 * G_TIME_SPAN_SECOND)
#define PREDECESSOR_RETRY_MS 20
#define BUSY_RETRY_MS 1000
/* A package manager takes a moment over the files that belong with the program. */
#define SETTLE_MS 2000
#define BROKEN_RETRY_MS 10000
#define PRIMARY_OWNER 1

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};
/* They decide the proxy, and where notifications and apps go. */
static const char *const session_variables[] = {"XDG_CURRENT_DESKTOP", "DISPLAY", "WAYLAND_DISPLAY",
                                                "PATH"};

typedef struct {
  GDBusConnection *bus;
  const char *name;
  int idle_seconds;
  RelayWorkFunc get_work;
  gpointer user_data;
  gboolean named;
  gboolean stopped;
  gboolean outdated;
  gboolean used; /* an app has called */
  guint refusal;
  char *program; /* (owned) the path that we were started from */
  int inotify;
  guint program_watch;
  guint settle_timer;
  guint login_watch;
} Lifetime;

/* A timer that only wakes the loop: its id is 0 again once it has fired. */
static void
on_timer (gpointer id)
{
  *(guint *) id = 0;
}

static void
start_timer (guint *id, guint milliseconds)
{
  *id = g_timeout_add_once (milliseconds, on_timer, id);
}

static void
run_for (guint milliseconds)
{
  guint timer = 0;

  start_timer (&timer, milliseconds);
  while (timer != 0)
    g_main_context_iteration (NULL, TRUE);
}

static gboolean
on_stop_signal (gpointer data)
{
  ((Lifetime *) data)->stopped = TRUE;
  return G_SOURCE_CONTINUE;
}

static gboolean
must_stop (Lifetime *self)
{
  return self->stopped || g_dbus_connection_is_closed (self->bus);
}

static RelayWork
work (Lifetime *self)
{
  return self->get_work (self->user_data);
}

static gboolean
take_name (Lifetime *self)
{
  GVariant *arguments = g_variant_new ("(su)", self->name, G_BUS_NAME_OWNER_FLAGS_DO_NOT_QUEUE);
  g_autoptr (GVariant) reply = relay_call_bus (self->bus, "RequestName", arguments, NULL);
  guint32 answer = 0;

  if (reply != NULL)
    g_variant_get (reply, "(u)", &answer);
  self->named |= answer == PRIMARY_OWNER;
  return self->named;
}

/* Every call that the bus sent us under the name comes before its answer to this. */
static void
release_name (Lifetime *self)
{
  GVariant *reply =
      relay_call_bus (self->bus, "ReleaseName", g_variant_new ("(s)", self->name), NULL);

  g_clear_pointer (&reply, g_variant_unref);
  self->named = FALSE;
}

/* Runs on GDBus's thread. */
static GDBusMessage *
refuse_call (GDBusConnection *bus, GDBusMessage *message, gboolean incoming, gpointer data)
{
  const GError *error = data;
  g_autofree char *name = NULL;
  g_autoptr (GDBusMessage) reply = NULL;

  if (!incoming || g_dbus_message_get_message_type (message) != G_DBUS_MESSAGE_TYPE_METHOD_CALL)
    return message;
  name = g_dbus_error_encode_gerror (error);
  reply = g_dbus_message_new_method_error_literal (message, name, error->message);
  g_dbus_connection_send_message (bus, reply, G_DBUS_SEND_MESSAGE_FLAGS_NONE, NULL, NULL);
  g_object_unref (message);
  return NULL;
}

/* Fails each call with `cause`, or lets them through again if that is NULL. */
static void
set_refusal (Lifetime *self, const GError *cause)
{
  guint former = self->refusal;

  self->refusal = 0;
  if (cause != NULL) {
    g_autofree char *text = g_utf8_make_valid (cause->message, -1);
    GError *error = g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE,
                                 _ ("Push Relay cannot start. %s"), text);

    self->refusal =
        g_dbus_connection_add_filter (self->bus, refuse_call, error, (GDestroyNotify) g_error_free);
  }
  if (former != 0)
    g_dbus_connection_remove_filter (self->bus, former);
}

/* Returns FALSE without an error if it was stopped, or another daemon has taken the name. */
static gboolean
start_or_refuse (Lifetime *self, RelayStartFunc start, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + PREDECESSOR_TIME;

  while (!must_stop (self) && (self->named || !relay_name_has_owner (self->bus, self->name))) {
    g_autoptr (GError) cause = NULL;
    gboolean busy;

    if (start (self->user_data, &cause)) {
      set_refusal (self, NULL);
      return TRUE;
    }
    busy = g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_BUSY);
    if (!busy || g_get_monotonic_time () > deadline) {
      if (busy && self->refusal == 0)
        relay_message ("state-folder-held", NULL, "%s", cause->message);
      set_refusal (self, cause);
      take_name (self);
    }
    if (!busy) {
      g_propagate_error (error, g_steal_pointer (&cause));
      break;
    }
    run_for (self->named ? BUSY_RETRY_MS : PREDECESSOR_RETRY_MS);
  }
  return FALSE;
}

static void
on_program_settled (gpointer data)
{
  Lifetime *self = data;
  g_autoptr (GError) error = NULL;

  self->settle_timer = 0;
  if (relay_is_same_file (self->program, RELAY_OWN_PROGRAM))
    return;
  /* The new program may come before the libraries that it needs. */
  if (g_file_test (self->program, G_FILE_TEST_EXISTS))
    g_free (relay_run_for_version (self->program, &error));
  if (error != NULL) {
    relay_debug ("program-broken", NULL, "Not handing over yet: %s", error->message);
    self->settle_timer = g_timeout_add_once (BROKEN_RETRY_MS, on_program_settled, self);
    return;
  }
  relay_message ("program-replaced", NULL, "%s has been replaced or removed", self->program);
  relay_reload_services (self->bus);
  self->outdated = TRUE;
}

static gboolean
on_program_touched (int fd, GIOCondition condition, gpointer data)
{
  Lifetime *self = data;
  struct inotify_event events[8];

  g_clear_handle_id (&self->settle_timer, g_source_remove);
  if (read (fd, events, sizeof events) > 0)
    self->settle_timer = g_timeout_add_once (SETTLE_MS, on_program_settled, self);
  return G_SOURCE_CONTINUE;
}

/* It waits for the answer, so that no notification is posted by a daemon that is about to leave. */
static void
on_name_changed (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                 const char *signal_name, GVariant *parameters, gpointer data)
{
  Lifetime *self = data;
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, RELAY_SYSTEMD, "org.freedesktop.DBus.Properties", "Get",
      g_variant_new ("(ss)", "org.freedesktop.systemd1.Manager", "Environment"),
      G_VARIANT_TYPE ("(v)"), G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL);
  g_autoptr (GVariant) value = NULL;
  g_auto (GStrv) environment = NULL;

  if (reply == NULL || self->outdated)
    return;
  g_variant_get (reply, "(v)", &value);
  environment = g_variant_dup_strv (value, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (session_variables); i++) {
    const char *current = g_environ_getenv (environment, session_variables[i]);

    if (current != NULL && g_strcmp0 (current, g_getenv (session_variables[i])) != 0) {
      relay_message ("environment-changed", NULL, "Starting again, since a login has changed %s",
                     session_variables[i]);
      self->outdated = TRUE;
      return;
    }
  }
}

/* A GFileMonitor would load GVfs. A file that loses its name changes its count of links.
 *
 * systemd does not signal a change of its environment, but each desktop brings its notification
 * server. A daemon from before any desktop may not start that server, so for it any name counts. */
static void
watch_for_changes (Lifetime *self)
{
  self->program = g_file_read_link (RELAY_OWN_PROGRAM, NULL);
  self->inotify = inotify_init1 (IN_CLOEXEC | IN_NONBLOCK);
  if (self->program != NULL &&
      inotify_add_watch (self->inotify, RELAY_OWN_PROGRAM, IN_ATTRIB | IN_MOVE_SELF) >= 0)
    self->program_watch = g_unix_fd_add (self->inotify, G_IO_IN, on_program_touched, self);

  if (relay_is_systemd_service ())
    self->login_watch = g_dbus_connection_signal_subscribe (
        self->bus, "org.freedesktop.DBus", "org.freedesktop.DBus", "NameOwnerChanged", NULL,
        g_getenv ("DISPLAY") || g_getenv ("WAYLAND_DISPLAY") ? "org.freedesktop.Notifications"
                                                             : "org",
        G_DBUS_SIGNAL_FLAGS_MATCH_ARG0_NAMESPACE, on_name_changed, self, NULL);
}

static void
stop_watching (Lifetime *self)
{
  if (self->login_watch != 0)
    g_dbus_connection_signal_unsubscribe (self->bus, self->login_watch);
  g_clear_handle_id (&self->settle_timer, g_source_remove);
  g_clear_handle_id (&self->program_watch, g_source_remove);
  if (self->inotify >= 0)
    close (self->inotify);
  g_free (self->program);
}

static guint
get_idle_ms (Lifetime *self)
{
  if (self->idle_seconds != RELAY_DEFAULT_IDLE)
    return self->idle_seconds * 1000U;
  return self->used ? IDLE_MS : UNUSED_IDLE_MS;
}

/* Looking after each turn, and not on a timer, costs a waiting daemon no wake-up. */
static void
serve (Lifetime *self)
{
  gboolean idle = FALSE;
  guint timer = 0;

  while (!must_stop (self) && !self->outdated) {
    RelayWork now = self->idle_seconds != RELAY_NEVER_IDLE ? work (self) : RELAY_WORK_STORED;
    gboolean was_idle = idle;

    idle = now == RELAY_WORK_NONE;
    self->used |= now == RELAY_WORK_CALLS;
    if (!idle)
      g_clear_handle_id (&timer, g_source_remove);
    else if (!was_idle)
      start_timer (&timer, get_idle_ms (self));
    else if (timer == 0)
      break;
    g_main_context_iteration (NULL, TRUE);
  }
  g_clear_handle_id (&timer, g_source_remove);
}

static void
hand_over (Lifetime *self)
{
  guint timer = 0;

  start_timer (&timer, self->outdated ? OUTDATED_FINISH_MS : FINISH_MS);
  while (timer != 0 && work (self) >= RELAY_WORK_WRITES && !g_dbus_connection_is_closed (self->bus))
    g_main_context_iteration (NULL, TRUE);
  g_clear_handle_id (&timer, g_source_remove);

  if (work (self) != RELAY_WORK_NONE)
    relay_start_service (self->bus, self->name);
}

/* Returns FALSE if a last call made work that keeps this process. For systemd a service that has
 * released its name is stopping, and its SIGTERM is on the way, so there we cannot stay. */
static gboolean
leave (Lifetime *self)
{
  relay_debug ("leaving", NULL, "Left the bus");
  run_for (DRAIN_MS);
  if (work (self) == RELAY_WORK_NONE)
    return TRUE;
  if (!self->outdated && !relay_is_systemd_service ())
    return must_stop (self);
  hand_over (self);
  return TRUE;
}

int
relay_lifetime_run (GDBusConnection *bus, const char *name, int idle_seconds, RelayStartFunc start,
                    RelayWorkFunc get_work, gpointer user_data, GError **error)
{
  Lifetime self = {bus, name, idle_seconds, get_work, user_data, .inotify = -1};
  guint handlers[G_N_ELEMENTS (stop_signals)];
  g_autoptr (GError) failure = NULL;
  gboolean started;
  gboolean served = FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (stop_signals); i++)
    handlers[i] = g_unix_signal_add (stop_signals[i], on_stop_signal, &self);
  if (idle_seconds != RELAY_NEVER_IDLE)
    watch_for_changes (&self);

  started = start_or_refuse (&self, start, &failure);
  while (started && take_name (&self)) {
    relay_debug ("serving", NULL, "Serving as %s", name);
    served = TRUE;
    serve (&self);
    release_name (&self);
    if (must_stop (&self) || leave (&self))
      break;
  }
  if (self.named) {
    release_name (&self);
    run_for (DRAIN_MS);
  }
  set_refusal (&self, NULL);
  stop_watching (&self);

  /* A signal must not cut the clean-up short, and GLib would restore the default. */
  for (guint i = 0; i < G_N_ELEMENTS (stop_signals); i++) {
    g_source_remove (handlers[i]);
    (void) signal (stop_signals[i], SIG_IGN);
  }

  /* The bus and the login may both start a daemon, and the later one has not failed. */
  if (failure == NULL && !served && !must_stop (&self) && idle_seconds == RELAY_NEVER_IDLE)
    failure = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_BUSY,
                                   _ ("Another push-relayd is already running in this session."));
  if (failure != NULL) {
    g_propagate_error (error, g_steal_pointer (&failure));
    return EXIT_FAILURE;
  }
  /* GNOME's logout restarts the bus, also for a user who lingers. The unit restarts on this. */
  if (served && relay_is_systemd_service () && g_dbus_connection_is_closed (bus) &&
      work (&self) != RELAY_WORK_NONE)
    return EX_TEMPFAIL;
  return EXIT_SUCCESS;
}
