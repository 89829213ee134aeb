/* Runs the checks in the order in which a message depends on what they check. */
#include "config.h"

#include "tools/doctor/checkup.h"

#include "net/connector.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-checks.h"
#include "tools/doctor/app-query.h"
#include "tools/doctor/broker-checks.h"
#include "tools/doctor/desktop-checks.h"

#include <glib/gi18n-lib.h>

typedef struct {
  DoctorReporter reporter;
  GCancellable *cancellable; /* (nullable) */
  RelayConfig config;
  RelayConnector *connector; /* (owned) (nullable) */
  GDBusConnection *bus;      /* (owned) (nullable) */
  GPtrArray *apps;           /* (owned) (nullable): PushRelayStatus */
  GStrv activatable;         /* (owned) (nullable) */
} Checkup;

static void
checkup_clear (Checkup *self)
{
  g_clear_pointer (&self->connector, relay_net_connector_free);
  g_clear_object (&self->bus);
  g_clear_pointer (&self->apps, g_ptr_array_unref);
  g_strfreev (self->activatable);
  relay_config_clear (&self->config);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Checkup, checkup_clear)

static void
check_config (Checkup *self)
{
  const char *step = _ ("Settings");
  g_autoptr (GError) error = NULL;

  if (relay_config_load (&self->config, &error))
    self->connector = relay_net_connector_new (self->config.ca_file, &error);
  if (error != NULL)
    doctor_report (&self->reporter, DOCTOR_FAILURE, step, error->message,
                   _ ("Correct ~/.config/push-relay/config.ini, or remove it."));
  else if (*self->config.warnings == NULL)
    doctor_report (&self->reporter, DOCTOR_OK, step, NULL, NULL);
  for (GStrv warning = self->config.warnings; warning != NULL && *warning != NULL; warning++)
    doctor_report (&self->reporter, DOCTOR_WARNING, step, *warning, NULL);
}

static gboolean
check_bus (Checkup *self)
{
  g_autoptr (GError) error = NULL;

  self->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, self->cancellable, &error);
  if (self->bus != NULL)
    doctor_report (&self->reporter, DOCTOR_OK, _ ("Session bus"), NULL, NULL);
  else
    doctor_report (&self->reporter, DOCTOR_FAILURE, _ ("Session bus"), error->message,
                   _ ("Run this in a desktop session, as its user, or under dbus-run-session."));
  return self->bus != NULL;
}

static void
check_daemon (Checkup *self, const char *only)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (PushRelayClient) client = push_relay_client_new (DOCTOR_COMMAND_APP, &error);
  g_autofree char *version =
      client != NULL
          ? push_relay_client_query_daemon_version_sync (client, self->cancellable, &error)
          : NULL;

  if (version != NULL)
    self->apps = doctor_query_apps (only, self->cancellable, &error);
  if (self->apps == NULL)
    doctor_report (&self->reporter, DOCTOR_FAILURE, _ ("Daemon"), error->message,
                   g_error_matches (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNAVAILABLE)
                       ? _ ("Run “push-relayd --verbose” to start it by hand and see what it says.")
                       : NULL);
  else if (g_strcmp0 (version, PACKAGE_VERSION) != 0)
    doctor_report (&self->reporter, DOCTOR_WARNING, _ ("Daemon"), version,
                   _ ("This is not the installed version. After an upgrade, restart the daemon."));
  else
    doctor_report (&self->reporter, DOCTOR_OK, _ ("Daemon"), version, NULL);
}

static gboolean
any_waits_for_keyring (GPtrArray *apps)
{
  for (guint i = 0; apps != NULL && i < apps->len; i++) {
    if (push_relay_status_get_keyring_locked (apps->pdata[i]))
      return TRUE;
  }
  return FALSE;
}

/* NULL for an app that is signed out. */
static const char *
get_url (PushRelayStatus *status)
{
  return doctor_status_get_text (status, "url");
}

/* Takes the apps that share the first one's broker out of `self->apps`, and checks them. */
static void
check_next_broker (Checkup *self)
{
  g_autoptr (GPtrArray) apps = g_ptr_array_new_with_free_func (g_object_unref);
  DoctorReporter reporter = self->reporter;
  gboolean broker_failed;

  reporter.url = get_url (self->apps->pdata[0]);
  for (guint i = 0; i < self->apps->len;) {
    if (g_strcmp0 (get_url (self->apps->pdata[i]), reporter.url) == 0)
      g_ptr_array_add (apps, g_ptr_array_steal_index (self->apps, i));
    else
      i++;
  }

  broker_failed = reporter.url != NULL && self->connector != NULL &&
                  doctor_check_broker (&reporter, self->connector, apps, self->cancellable);
  for (guint i = 0; i < apps->len; i++) {
    reporter.app = push_relay_status_get_app (apps->pdata[i]);
    doctor_check_app (&reporter, apps->pdata[i], broker_failed,
                      (const char *const *) self->activatable);
  }
}

static void
check_apps (Checkup *self)
{
  g_autofree char *cure = doctor_advise_login (NULL);

  if (self->apps->len == 0)
    doctor_report (&self->reporter, DOCTOR_WARNING, _ ("No app is signed in."), NULL, cure);
  self->activatable = doctor_list_activatable_names (self->bus, self->cancellable);
  while (self->apps->len > 0 && !g_cancellable_is_cancelled (self->cancellable))
    check_next_broker (self);
}

void
doctor_check (const char *app, GCancellable *cancellable, DoctorFindingFunc func,
              gpointer user_data)
{
  g_auto (Checkup) self = {.reporter = {func, user_data}, .cancellable = cancellable};

  check_config (&self);
  if (!check_bus (&self))
    return;
  check_daemon (&self, app);
  doctor_check_notifications (&self.reporter, self.bus, cancellable);
  doctor_check_keyring (&self.reporter, self.bus, self.config.credential_store,
                        any_waits_for_keyring (self.apps), cancellable);
  if (self.apps != NULL)
    check_apps (&self);
}

static void
collect (const DoctorFinding *finding, gpointer findings)
{
  g_ptr_array_add (findings, doctor_finding_copy (finding));
}

static void
check_in_thread (GTask *task, gpointer source, gpointer app, GCancellable *cancellable)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  GPtrArray *findings = g_ptr_array_new_with_free_func ((GDestroyNotify) doctor_finding_free);

  g_main_context_push_thread_default (context);
  doctor_check (app, cancellable, collect, findings);
  /* Cancelled operations free their data in callbacks that are still queued. */
  while (g_main_context_iteration (context, FALSE))
    continue;
  g_main_context_pop_thread_default (context);
  g_task_return_pointer (task, findings, (GDestroyNotify) g_ptr_array_unref);
}

void
doctor_check_async (const char *app, GCancellable *cancellable, GAsyncReadyCallback callback,
                    gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);

  g_task_set_source_tag (task, doctor_check_async);
  g_task_set_task_data (task, g_strdup (app), g_free);
  g_task_run_in_thread (task, check_in_thread);
}

GPtrArray *
doctor_check_finish (GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_async_result_is_tagged (result, doctor_check_async), NULL);

  return g_task_propagate_pointer (G_TASK (result), error);
}
