/* Runs the checks in the order in which a message depends on what they check.
 *
 * One cause gives one finding. Without the daemon nothing else is checked, and an app's state is
 * left out where the network, its broker or the keyring has explained it. */
#include "config.h"

#include "tools/doctor/checkup.h"

#include "net/connector.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "tools/doctor/desktop-checks.h"
#include "tools/doctor/probe.h"

#include <glib/gi18n-lib.h>

typedef struct {
  DoctorReporter to;
  GCancellable *cancellable; /* (nullable) */
  RelayConfig config;
  RelayConnector *connector; /* (owned) (nullable) */
  PushRelayClient *client;   /* (owned) (nullable) */
  GDBusConnection *bus;      /* (owned) (nullable) */
  GPtrArray *apps;           /* (owned) (nullable): PushRelayStatus, of those still to be checked */
  gboolean is_offline;
} Checkup;

static void
checkup_clear (Checkup *self)
{
  g_clear_pointer (&self->connector, relay_net_connector_free);
  g_clear_object (&self->client);
  g_clear_object (&self->bus);
  g_clear_pointer (&self->apps, g_ptr_array_unref);
  relay_config_clear (&self->config);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Checkup, checkup_clear)

static gboolean
any_has_state (GPtrArray *apps, PushRelayState state)
{
  for (guint i = 0; i < apps->len; i++) {
    if (push_relay_status_get_state (apps->pdata[i]) == state)
      return TRUE;
  }
  return FALSE;
}

static void
check_config (Checkup *self)
{
  const char *step = _ ("Settings");
  const char *sentence = _ ("They have a mistake");
  const char *cure = _ ("Correct ~/.config/push-relay/config.ini, or remove it.");
  g_autoptr (GError) error = NULL;

  relay_config_load (&self->config, &error);
  self->connector = relay_net_connector_new (self->config.ca_file, error == NULL ? &error : NULL);
  if (error != NULL)
    DOCTOR_REPORT (&self->to, DOCTOR_FAILURE, step, sentence, cure, error->message);
  else if (*self->config.warnings == NULL)
    DOCTOR_REPORT (&self->to, DOCTOR_OK, step);
  for (GStrv warning = self->config.warnings; warning != NULL && *warning != NULL; warning++)
    DOCTOR_REPORT (&self->to, DOCTOR_WARNING, step, sentence, cure, *warning);
}

static gboolean
check_daemon (Checkup *self, const char *only)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (DoctorFinding) stopped = NULL;
  g_autofree char *version = NULL;

  self->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, self->cancellable, &error);
  if (self->bus == NULL) {
    g_prefix_error (&error, "%s: ", _ ("Session bus"));
    DOCTOR_REPORT (&self->to, DOCTOR_FAILURE, _ ("Service"), _ ("There is no desktop session here"),
                   _ ("Run this in a desktop session, as its user, or under dbus-run-session."),
                   error->message);
    return FALSE;
  }
  if ((self->client = doctor_connect (NULL, &version, &error)) == NULL ||
      (self->apps = doctor_query_apps (only, self->cancellable, &error)) == NULL) {
    stopped = doctor_describe_stopped_daemon (error);
    doctor_reporter_add (&self->to, stopped);
    return FALSE;
  }
  DOCTOR_REPORT (&self->to, DOCTOR_OK, _ ("Service"), _ ("Push Relay is running"),
                 .detail = version);
  return TRUE;
}

static void
check_network (Checkup *self)
{
  for (guint i = 0; i < self->apps->len && !self->is_offline; i++) {
    g_autoptr (DoctorFinding) finding = doctor_describe_network (self->apps->pdata[i]);

    self->is_offline = finding != NULL;
    if (finding != NULL)
      doctor_reporter_add (&self->to, finding);
  }
}

static char *
describe_proxies (const char *ours, const char *daemons)
{
  if (*daemons == '\0')
    return g_strdup_printf (_ ("This program uses %s, but the daemon uses none."), ours);
  if (*ours == '\0')
    return g_strdup_printf (_ ("The daemon uses %s, but this program uses none."), daemons);
  return g_strdup_printf (_ ("This program uses %s, but the daemon uses %s."), ours, daemons);
}

/* Our own attempt then says nothing about the daemon's steps, only whether our way would work. */
static gboolean
report_other_proxy (const DoctorReporter *to, GPtrArray *apps, const char *ours,
                    const char *daemons, gboolean ours_works)
{
  g_autofree char *detail = describe_proxies (ours, daemons);
  gboolean may_help = ours_works && !any_has_state (apps, PUSH_RELAY_STATE_CONNECTED);
  gboolean is_cause = may_help && any_has_state (apps, PUSH_RELAY_STATE_OFFLINE);
  const char *cure = *ours == '\0' ? _ ("The broker answers without a proxy. Exempt its host in "
                                        "the daemon’s proxy settings.")
                                   : _ ("The daemon does not see a shell’s variables. Set the "
                                        "proxy in the desktop’s network "
                                        "settings, or put https_proxy in "
                                        "~/.config/environment.d/proxy.conf and log in again.");

  DOCTOR_REPORT (to, is_cause ? DOCTOR_FAILURE : DOCTOR_WARNING, _ ("Proxy"),
                 _ ("Push Relay has other proxy settings than this program"),
                 may_help ? cure : NULL, detail);
  return is_cause;
}

/* The steps of a direct connection to `url`, from `first` to `last`. */
static char *
name_steps (const char *url, DoctorStep first, DoctorStep last)
{
  const char *names[DOCTOR_STEP_DONE] = {"DNS", "TCP", "TLS", _ ("WebSocket upgrade")};
  GString *list = g_string_new (NULL);

  for (DoctorStep step = first; step <= last; step++) {
    if (doctor_probe_has_step (url, step))
      g_string_append_printf (list, "%s%s", list->len > 0 ? ", " : "", names[step]);
  }
  return g_string_free (list, FALSE);
}

/* Tries the way to the broker of `apps`. The daemon's way can differ, as it does not have this
 * process's environment. Returns whether a failure was reported, which then explains the apps. */
static gboolean
check_broker (Checkup *self, const DoctorReporter *to, GPtrArray *apps)
{
  const char *sentences[DOCTOR_STEP_DONE] = {
      _ ("Its name was not found"), _ ("It cannot be reached"),
      _ ("No secure connection to it can be made"), _ ("It does not take push connections")};
  g_autofree char *proxy = doctor_probe_find_proxy (to->url);
  g_autofree char *daemon_proxy =
      push_relay_client_query_daemon_proxy_sync (self->client, to->url, self->cancellable, NULL);
  g_autofree char *reason = doctor_probe_connect (self->connector, to->url, self->cancellable);
  g_autofree char *hint = doctor_advise_self_hosted (to->url);
  gboolean is_connected = any_has_state (apps, PUSH_RELAY_STATE_CONNECTED);
  DoctorStep failed = DOCTOR_STEP_TCP;
  g_autofree char *steps = NULL;
  g_autofree char *detail = NULL;

  if (daemon_proxy != NULL && !g_str_equal (proxy, daemon_proxy))
    return report_other_proxy (to, apps, proxy, daemon_proxy, reason == NULL);

  /* A proxy does the single steps, so only the whole way can be judged. */
  if (*proxy != '\0') {
    steps = g_strjoin (" ", _ ("Proxy"), proxy, NULL);
  } else if (reason == NULL) {
    steps = name_steps (to->url, DOCTOR_STEP_DNS, DOCTOR_STEP_UPGRADE);
  } else {
    failed = doctor_probe_find_failure (self->connector, to->url, self->cancellable);
    steps = name_steps (to->url, failed, failed);
  }
  detail = g_strjoin (": ", steps, reason, NULL);

  if (reason == NULL)
    DOCTOR_REPORT (to, DOCTOR_OK, _ ("Server"), _ ("It can be reached"), .detail = detail);
  else if (is_connected)
    DOCTOR_REPORT (to, DOCTOR_WARNING, _ ("Server"), sentences[failed],
                   _ ("Push Relay is still connected, but may fail when it has to connect again."),
                   detail);
  else
    DOCTOR_REPORT (to, DOCTOR_FAILURE, _ ("Server"), sentences[failed],
                   _ ("Check your network connection. If other sites work, tell the app’s makers."),
                   detail, hint);
  return reason != NULL && !is_connected;
}

/* Only the server knows whether the user has a phone, and the daemon asks it nothing unless it was
 * given a provider. */
static void
check_target (const DoctorReporter *to, PushRelayStatus *status)
{
  g_autoptr (PushRelayTopic) own = doctor_status_dup_own_topic (status);
  g_autofree char *detail = g_strdup_printf (_ ("It has no push target. If %s also has a phone, "
                                                "Appwrite sends only to the phone."),
                                             push_relay_status_get_user_id (status));

  if (doctor_status_get_text (status, "target") != NULL ||
      doctor_status_get_text (status, "target-error") != NULL)
    return;
  if (doctor_status_get_text (status, "provider") != NULL)
    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL, _ ("It is still being set up on its server"));
  else if (own != NULL && doctor_status_is_appwrite (status))
    DOCTOR_REPORT (to, DOCTOR_WARNING, NULL, _ ("Messages may go only to your phone"),
                   .detail = detail, .hint = doctor_advise_provider (to->app));
}

static void
check_app (Checkup *self, const DoctorReporter *to, PushRelayStatus *status, gboolean unreachable)
{
  g_autoptr (GPtrArray) findings = doctor_describe_app (status, doctor_format_time);
  PushRelayState state = push_relay_status_get_state (status);
  gboolean is_installed = !push_relay_status_get_uninstalled (status);
  g_autofree char *known =
      state == PUSH_RELAY_STATE_SIGNED_OUT ? doctor_advise_known_apps () : NULL;

  if (known != NULL) {
    DOCTOR_REPORT (to, DOCTOR_FAILURE, NULL, _ ("Signed out"), .hint = known);
    return;
  }
  if (is_installed && (push_relay_status_get_keyring_locked (status) ||
                       (unreachable && state == PUSH_RELAY_STATE_OFFLINE)))
    g_ptr_array_remove_index (findings, 0);
  for (guint i = 0; i < findings->len; i++)
    doctor_reporter_add (to, findings->pdata[i]);
  if (is_installed && state == PUSH_RELAY_STATE_CONNECTED) {
    check_target (to, status);
    doctor_check_presence (to, self->bus, status);
  }
}

/* Takes the apps that share the first one's broker out of `self->apps`, and checks them. */
static void
check_next_broker (Checkup *self)
{
  g_autoptr (GPtrArray) apps = g_ptr_array_new_with_free_func (g_object_unref);
  DoctorReporter to = self->to;
  gboolean unreachable;

  /* An app that is signed out has none. */
  to.url = doctor_status_get_text (self->apps->pdata[0], "url");
  for (guint i = 0; i < self->apps->len;) {
    if (g_strcmp0 (doctor_status_get_text (self->apps->pdata[i], "url"), to.url) == 0)
      g_ptr_array_add (apps, g_ptr_array_steal_index (self->apps, i));
    else
      i++;
  }

  unreachable = (self->is_offline && !any_has_state (apps, PUSH_RELAY_STATE_CONNECTED)) ||
                (to.url != NULL && self->connector != NULL && check_broker (self, &to, apps));
  for (guint i = 0; i < apps->len; i++) {
    to.app = push_relay_status_get_app (apps->pdata[i]);
    check_app (self, &to, apps->pdata[i], unreachable);
  }
}

void
doctor_check (const char *app, GCancellable *cancellable, DoctorFindingFunc func,
              gpointer user_data)
{
  g_auto (Checkup) self = {.to = {func, user_data}, .cancellable = cancellable};
  g_autofree char *login = doctor_advise_login (NULL);

  check_config (&self);
  if (!check_daemon (&self, app))
    return;
  doctor_check_notifications (&self.to, self.bus);
  doctor_check_keyring (&self.to, self.bus, self.config.credential_store, self.apps);
  check_network (&self);
  if (self.apps->len == 0)
    DOCTOR_REPORT (&self.to, DOCTOR_WARNING, _ ("Apps"), _ ("No app is signed in"), .hint = login);
  while (self.apps->len > 0 && !g_cancellable_is_cancelled (cancellable))
    check_next_broker (&self);
}

static void
check_in_thread (GTask *task, gpointer source, gpointer app, GCancellable *cancellable)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  GPtrArray *findings = doctor_findings_new ();

  g_main_context_push_thread_default (context);
  doctor_check (app, cancellable, doctor_findings_add, findings);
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
