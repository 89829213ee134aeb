/* Checks the way to a broker, and compares the result with the daemon's. The two can differ, as the
 * daemon does not have this process's environment. */
#include "config.h"

#include "tools/doctor/broker-checks.h"

#include "push-relay.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "tools/doctor/probe.h"

#include <glib/gi18n-lib.h>

static gboolean
any_has_state (GPtrArray *apps, PushRelayState state)
{
  for (guint i = 0; i < apps->len; i++) {
    if (push_relay_status_get_state (apps->pdata[i]) == state)
      return TRUE;
  }
  return FALSE;
}

/* `reason` comes from the connector, and has its own cure. */
static gboolean
report_failure (const DoctorReporter *reporter, GPtrArray *apps, const char *step,
                const char *reason, const char *cure)
{
  if (any_has_state (apps, PUSH_RELAY_STATE_CONNECTED)) {
    doctor_report (reporter, DOCTOR_WARNING, step, reason,
                   _ ("The daemon is still connected, but may fail when it has to connect again."));
    return FALSE;
  }
  doctor_report (reporter, DOCTOR_FAILURE, step, reason, cure);
  return TRUE;
}

/* The proxy does the single steps, so only the whole way can be judged. */
static gboolean
check_through_proxy (const DoctorReporter *reporter, GPtrArray *apps, const char *proxy,
                     const char *reason)
{
  if (reason != NULL)
    return report_failure (reporter, apps, _ ("Proxy"), reason, NULL);
  doctor_report (reporter, DOCTOR_OK, _ ("Proxy"), proxy, NULL);
  return FALSE;
}

static char *
describe_difference (const char *ours, const char *daemons)
{
  if (*daemons == '\0')
    return g_strdup_printf (_ ("This program uses %s, but the daemon uses none."), ours);
  if (*ours == '\0')
    return g_strdup_printf (_ ("The daemon uses %s, but this program uses none."), daemons);
  return g_strdup_printf (_ ("This program uses %s, but the daemon uses %s."), ours, daemons);
}

/* Our own attempt then says nothing about the daemon's steps, only whether our way would work. */
static gboolean
report_other_proxy (const DoctorReporter *reporter, GPtrArray *apps, const char *ours,
                    const char *daemons, gboolean ours_works)
{
  g_autofree char *sentence = describe_difference (ours, daemons);
  gboolean connected = any_has_state (apps, PUSH_RELAY_STATE_CONNECTED);
  gboolean is_cause = ours_works && !connected && any_has_state (apps, PUSH_RELAY_STATE_OFFLINE);
  const char *cure = *ours == '\0' ? _ ("The broker answers without a proxy. Exempt its host in "
                                        "the daemon’s proxy settings.")
                                   : _ ("The daemon does not see a shell’s variables. Set the "
                                        "proxy in the desktop’s network "
                                        "settings, or put https_proxy in "
                                        "~/.config/environment.d/proxy.conf and log in again.");

  doctor_report (reporter, is_cause ? DOCTOR_FAILURE : DOCTOR_WARNING, _ ("Proxy"), sentence,
                 ours_works && !connected ? cure : NULL);
  return is_cause;
}

/* NULL if it cannot tell. */
static char *
query_daemon_proxy (const char *url, GCancellable *cancellable)
{
  g_autoptr (PushRelayClient) client = push_relay_client_new (DOCTOR_COMMAND_APP, NULL);

  return client != NULL ? push_relay_client_query_daemon_proxy_sync (client, url, cancellable, NULL)
                        : NULL;
}

static gboolean
check_steps (const DoctorReporter *reporter, GPtrArray *apps, DoctorStep failed, const char *reason)
{
  const char *names[DOCTOR_STEP_DONE] = {"DNS", "TCP", "TLS", _ ("WebSocket upgrade")};
  g_autofree char *cure = doctor_advise_self_hosted (reporter->url);

  for (DoctorStep step = 0; step < failed; step++) {
    if (doctor_probe_has_step (reporter->url, step))
      doctor_report (reporter, DOCTOR_OK, names[step], NULL, NULL);
  }
  return failed != DOCTOR_STEP_DONE && report_failure (reporter, apps, names[failed], reason, cure);
}

gboolean
doctor_check_broker (const DoctorReporter *reporter, RelayConnector *connector, GPtrArray *apps,
                     GCancellable *cancellable)
{
  g_autofree char *proxy = doctor_probe_find_proxy (reporter->url);
  g_autofree char *daemon_proxy = query_daemon_proxy (reporter->url, cancellable);
  g_autofree char *reason = doctor_probe_connect (connector, reporter->url, cancellable);

  if (daemon_proxy != NULL && !g_str_equal (proxy, daemon_proxy))
    return report_other_proxy (reporter, apps, proxy, daemon_proxy, reason == NULL);
  if (*proxy != '\0')
    return check_through_proxy (reporter, apps, proxy, reason);
  return check_steps (reporter, apps,
                      reason != NULL
                          ? doctor_probe_find_failure (connector, reporter->url, cancellable)
                          : DOCTOR_STEP_DONE,
                      reason);
}
