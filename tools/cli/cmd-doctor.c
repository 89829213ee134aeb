/* push-relay doctor: checks all that a message passes, and says what to do about each failure. */
#include "config.h"

#include "app-option.h"
#include "config/config-file.h"
#include "net/connector.h"
#include "output.h"
#include "probe.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

#define CALL_TIMEOUT_MS 10000

typedef enum {
  GRADE_GOOD,
  GRADE_NOTE,
  GRADE_BAD,
} Grade;

typedef struct {
  RelayConfig config;
  RelayConnector *connector; /* (owned) (nullable) */
  GDBusConnection *bus;      /* (owned) (nullable) */
  gboolean failed;
} Doctor;

static void
doctor_clear (Doctor *self)
{
  g_clear_pointer (&self->connector, relay_net_connector_free);
  g_clear_object (&self->bus);
  relay_config_clear (&self->config);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Doctor, doctor_clear)

static void
advise (const char *advice)
{
  if (advice != NULL)
    cli_say ("  → %s", advice);
}

/* `finding` and `advice` may be NULL. */
static void
report (Doctor *self, Grade grade, const char *check, const char *finding, const char *advice)
{
  static const char *const marks[] = {"✓ ", "! ", "✗ "};
  static const CliStyle styles[] = {CLI_STYLE_GOOD, CLI_STYLE_WARNING, CLI_STYLE_BAD};

  cli_write (stdout, styles[grade], marks[grade]);
  if (finding != NULL && *finding != '\0')
    cli_say ("%s: %s", check, finding);
  else
    cli_say ("%s", check);
  advise (advice);
  /* The next check may be slow. */
  fflush (stdout);
  self->failed |= grade == GRADE_BAD;
}

static void
check_config (Doctor *self)
{
  g_autoptr (GError) error = NULL;

  if (relay_config_load (&self->config, &error))
    self->connector = relay_net_connector_new (self->config.ca_file, &error);
  if (error == NULL)
    report (self, GRADE_GOOD, _ ("Settings"), NULL, NULL);
  else
    report (self, GRADE_BAD, _ ("Settings"), error->message,
            _ ("Correct ~/.config/push-relay/config.ini, or remove it."));
}

static gboolean
check_bus (Doctor *self)
{
  g_autoptr (GError) error = NULL;

  self->bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, &error);
  if (self->bus != NULL)
    report (self, GRADE_GOOD, _ ("Session bus"), NULL, NULL);
  else
    report (self, GRADE_BAD, _ ("Session bus"), error->message,
            _ ("Run this in a desktop session, as its user, or under dbus-run-session."));
  return self->bus != NULL;
}

/* Returns its apps, or NULL. */
static GTree *
check_daemon (Doctor *self, PushRelayClient *client, const char *only)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *version = push_relay_client_query_daemon_version_sync (client, NULL, &error);
  GTree *apps = version != NULL ? cli_app_query_all (only, &error) : NULL;

  if (apps == NULL)
    report (self, GRADE_BAD, _ ("Daemon"), error->message,
            _ ("Run “push-relayd --verbose” to start it by hand and see what it says."));
  else if (!g_str_equal (version, PACKAGE_VERSION))
    report (self, GRADE_NOTE, _ ("Daemon"), version,
            _ ("This is not the command’s version. After an upgrade, restart the daemon."));
  else
    report (self, GRADE_GOOD, _ ("Daemon"), version, NULL);
  return apps;
}

static void
check_notifications (Doctor *self)
{
  const char *name = "org.freedesktop.Notifications";
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      self->bus, name, "/org/freedesktop/Notifications", name, "GetServerInformation", NULL,
      G_VARIANT_TYPE ("(ssss)"), G_DBUS_CALL_FLAGS_NONE, CALL_TIMEOUT_MS, NULL, NULL);
  const char *server;

  if (reply == NULL) {
    report (self, GRADE_BAD, _ ("Notification server"), _ ("None answers."),
            _ ("Start one, such as dunst or mako. Apps get their messages without it."));
    return;
  }
  g_variant_get_child (reply, 0, "&s", &server);
  report (self, GRADE_GOOD, _ ("Notification server"), server, NULL);
}

/* NULL without a default keyring. Reading this never raises a prompt. */
static GVariant *
query_keyring_locked (Doctor *self)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      self->bus, "org.freedesktop.secrets", "/org/freedesktop/secrets/aliases/default",
      "org.freedesktop.DBus.Properties", "Get",
      g_variant_new ("(ss)", "org.freedesktop.Secret.Collection", "Locked"), G_VARIANT_TYPE ("(v)"),
      G_DBUS_CALL_FLAGS_NONE, CALL_TIMEOUT_MS, NULL, NULL);
  g_autoptr (GVariant) value = NULL;

  if (reply != NULL)
    g_variant_get (reply, "(v)", &value);
  return value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE_BOOLEAN)
             ? g_steal_pointer (&value)
             : NULL;
}

static void
check_keyring (Doctor *self)
{
  RelayCredentialStore store = self->config.credential_store;
  g_autoptr (GVariant) locked =
      store != RELAY_CREDENTIAL_STORE_FILE ? query_keyring_locked (self) : NULL;

  if (locked == NULL && store == RELAY_CREDENTIAL_STORE_KEYRING)
    report (self, GRADE_BAD, _ ("Keyring"), _ ("None answers."),
            _ ("Start one, such as gnome-keyring, or set credential-store=file in "
               "~/.config/push-relay/config.ini."));
  else if (locked == NULL)
    report (self, store == RELAY_CREDENTIAL_STORE_FILE ? GRADE_GOOD : GRADE_NOTE, _ ("Keyring"),
            _ ("None is in use, so credentials are kept in private files."), NULL);
  else if (g_variant_get_boolean (locked))
    report (self, GRADE_BAD, _ ("Keyring"), _ ("It is locked."),
            _ ("Unlock it. The daemon then connects by itself."));
  else
    report (self, GRADE_GOOD, _ ("Keyring"), NULL, NULL);
}

static gboolean
check_broker (Doctor *self, const char *url)
{
  const char *steps[CLI_STEP_DONE] = {"DNS", "TCP", "TLS", _ ("WebSocket upgrade")};
  g_autofree char *reason = NULL;
  g_autofree char *hint = cli_self_hosted_hint (url);
  CliStep failed = cli_probe (self->connector, url, &reason);

  for (CliStep step = 0; step < failed; step++) {
    if (cli_probe_has_step (url, step))
      report (self, GRADE_GOOD, steps[step], NULL, NULL);
  }
  if (failed == CLI_STEP_DONE)
    return TRUE;
  /* The connector's reasons come with a cure; these two add the exact words to type. */
  report (self, GRADE_BAD, steps[failed], reason, hint);
  if (failed == CLI_STEP_TLS)
    advise (_ ("For a self-signed certificate, put “ca-file=PATH” under “[daemon]” in "
               "~/.config/push-relay/config.ini, and restart the daemon."));
  return FALSE;
}

/* `explained`: a check of its broker has just failed. */
static void
check_sign_in (Doctor *self, const char *id, PushRelayStatus *status, gboolean explained)
{
  const char *reason = push_relay_status_get_reason (status);
  g_autofree char *login = cli_app_login_hint (id);
  g_autofree char *subscribe = cli_app_subscribe_hint (id);
  g_autofree char *connected = NULL;

  switch (push_relay_status_get_state (status)) {
  case PUSH_RELAY_STATE_CONNECTED:
    connected = g_strdup_printf (_ ("Connected as %s."), push_relay_status_get_user_id (status));
    report (self, GRADE_GOOD, id, connected, NULL);
    break;
  case PUSH_RELAY_STATE_SIGNED_OUT:
    report (self, GRADE_BAD, id, _ ("Not signed in."), login);
    break;
  case PUSH_RELAY_STATE_NEEDS_CREDENTIAL:
    report (self, GRADE_BAD, id, reason, login);
    break;
  case PUSH_RELAY_STATE_OFFLINE:
    if (explained)
      report (self, GRADE_BAD, id, _ ("It is offline."), NULL);
    else
      report (self, GRADE_BAD, id, reason,
              _ ("The daemon tries again by itself. If config.ini has changed, restart it."));
    break;
  case PUSH_RELAY_STATE_IDLE:
    report (self, GRADE_NOTE, id, _ ("It has no subscriptions, so its sign-in is not in use."),
            subscribe);
    break;
  default:
    report (self, GRADE_NOTE, id, _ ("It is still connecting."), NULL);
  }
}

/* What keeps a connected app quiet. */
static void
check_delivery (Doctor *self, const char *id, PushRelayStatus *status)
{
  g_auto (GStrv) denied = cli_app_dup_denied_topics (status);

  if (*denied != NULL) {
    g_autofree char *topics = g_strjoinv (", ", denied);
    g_autofree char *finding = g_strdup_printf (_ ("The broker denies %s."), topics);

    report (self, GRADE_BAD, id, finding,
            _ ("Appwrite grants a topic by its id, and only to its subscribers."));
  }
  if (push_relay_status_get_muted (status))
    report (self, GRADE_NOTE, id, _ ("Notifications are muted. Messages still arrive."), NULL);
}

/* Empty for an app that is signed out. */
static const char *
url_of (GTreeNode *app)
{
  const char *url = push_relay_status_get_url (g_tree_node_value (app));

  return url != NULL ? url : "";
}

/* Checks `url` once, then the apps that use it, from `first` on. */
static void
check_apps_at (Doctor *self, const char *url, GTreeNode *first)
{
  gboolean unreachable = FALSE;

  putchar ('\n');
  if (*url != '\0') {
    cli_write (stdout, CLI_STYLE_STRONG, url);
    putchar ('\n');
    fflush (stdout);
    unreachable = self->connector != NULL && !check_broker (self, url);
  }
  for (GTreeNode *app = first; app != NULL; app = g_tree_node_next (app)) {
    if (g_str_equal (url_of (app), url)) {
      check_sign_in (self, g_tree_node_key (app), g_tree_node_value (app), unreachable);
      check_delivery (self, g_tree_node_key (app), g_tree_node_value (app));
    }
  }
}

static void
check_apps (Doctor *self, GTree *apps)
{
  g_autoptr (GHashTable) checked = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree char *hint = cli_app_login_hint (NULL);

  if (g_tree_nnodes (apps) == 0)
    report (self, GRADE_NOTE, _ ("No app is signed in."), NULL, hint);
  for (GTreeNode *app = g_tree_node_first (apps); app != NULL; app = g_tree_node_next (app)) {
    if (g_hash_table_add (checked, (gpointer) url_of (app)))
      check_apps_at (self, url_of (app), app);
  }
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  const GOptionEntry entries[] = {
      {"app", 0, 0, G_OPTION_ARG_STRING, &app, N_ ("Only this app"), "ID"},
      {NULL},
  };
  g_auto (Doctor) self = {0};
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (GTree) apps = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL))
    return FALSE;

  check_config (&self);
  if (!check_bus (&self) || (client = cli_app_new (app, error)) == NULL)
    return FALSE;
  apps = check_daemon (&self, client, app);
  check_notifications (&self);
  check_keyring (&self);
  if (apps != NULL)
    check_apps (&self, apps);
  return !self.failed;
}

const CliSubcommand cli_subcommand_doctor = {
    .name = "doctor",
    .summary = N_ ("Find out why messages do not arrive"),
    .examples = "  push-relay doctor\n"
                "  push-relay doctor --app org.example.Shop\n",
    .run = run,
};
