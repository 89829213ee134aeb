/* Starts an app through the bus or, where that cannot, by its desktop file. */
#include "notifications/launcher.h"

#include "util/app-name.h"
#include "util/bus.h"
#include "util/desktop-file.h"
#include "util/systemd.h"

#define PERMISSION_STORE "org.freedesktop.impl.portal.PermissionStore"
#define PERMISSION_TIMEOUT_MS 10000

/* The token's two names: Wayland's, and that of X11. */
static const struct {
  const char *platform_data;
  const char *variable;
} token_names[] = {
    {"activation-token", "XDG_ACTIVATION_TOKEN"},
    {"desktop-startup-id", "DESKTOP_STARTUP_ID"},
};

typedef struct {
  char *id;
  RelayStartFlags flags;
  char *token; /* (nullable) */
} Start;

gboolean
relay_app_is_command (const char *app)
{
  return relay_app_name_has_id (app, RELAY_COMMAND_APP);
}

const char *
relay_app_get_click_target (const char *app)
{
  g_autoptr (RelayDesktopFile) settings = NULL;

  if (!relay_app_is_command (app))
    return app;
  settings = relay_desktop_file_find (RELAY_SETTINGS_APP);
  return settings != NULL ? RELAY_SETTINGS_APP : NULL;
}

/* It is asked each time, so a change counts at once. No store, and no answer, mean yes. */
static gboolean
is_permitted (GDBusConnection *bus, const char *id, const char *table, const char *permission)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, PERMISSION_STORE, "/org/freedesktop/impl/portal/PermissionStore", PERMISSION_STORE,
      "Lookup", g_variant_new ("(ss)", table, permission), G_VARIANT_TYPE ("(a{sas}v)"),
      G_DBUS_CALL_FLAGS_NONE, PERMISSION_TIMEOUT_MS, NULL, NULL);
  g_autoptr (GVariant) apps = reply != NULL ? g_variant_get_child_value (reply, 0) : NULL;
  g_autofree const char **answers = NULL;

  return apps == NULL || !g_variant_lookup (apps, id, "^a&s", &answers) ||
         !g_strv_contains (answers, "no");
}

gboolean
relay_app_may_notify (GDBusConnection *bus, const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);

  return is_permitted (bus, id, "notifications", "notification");
}

static void
wake_in_thread (GTask *task, gpointer bus, gpointer id, GCancellable *cancellable)
{
  if (is_permitted (bus, id, "background", "background"))
    relay_start_service (bus, id);
  g_task_return_boolean (task, TRUE);
}

void
relay_app_wake (GDBusConnection *bus, const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);
  g_autoptr (GTask) task = NULL;

  if (!g_dbus_is_name (id))
    return;
  task = g_task_new (bus, NULL, NULL, NULL);
  g_task_set_task_data (task, g_steal_pointer (&id), g_free);
  g_task_run_in_thread (task, wake_in_thread);
}

static void
start_free (gpointer data)
{
  Start *self = data;

  g_free (self->id);
  g_free (self->token);
  g_free (self);
}

static GStrv
add_token (GStrv environment, const char *token)
{
  for (gsize i = 0; i < G_N_ELEMENTS (token_names); i++) {
    if (token != NULL)
      environment = g_environ_setenv (environment, token_names[i].variable, token, TRUE);
    else
      environment = g_environ_unsetenv (environment, token_names[i].variable);
  }
  return environment;
}

static void
launch_as_child (GTask *task, GStrv command, const char *folder)
{
  const Start *self = g_task_get_task_data (task);
  g_auto (GStrv) environment =
      add_token (g_environ_unsetenv (g_get_environ (), "NOTIFY_IGNORE_PORTAL"), self->token);
  GError *error = NULL;

  if (g_spawn_async (folder, command, environment, G_SPAWN_DEFAULT, NULL, NULL, NULL, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

/* Desktops tell from the name app-<ID>@<random>.service which app a process belongs to. */
static char *
make_unit_name (const char *id)
{
  g_autoptr (GString) escaped = g_string_new (id);

  g_string_replace (escaped, "-", "\\x2d", 0);
  g_string_replace (escaped, "+", "\\x2b", 0);
  return g_strdup_printf ("app-%.200s@%08x.service", escaped->str, g_random_int ());
}

/* The unit lasts as long as any of the app's processes does, and ends at the logout. */
static GVariant *
describe_unit (const Start *self, const char *name, GStrv command, const char *folder)
{
  g_auto (GStrv) environment = add_token (g_new0 (char *, 1), self->token);

  return g_variant_new_parsed (
      "[('Description', <%s>), ('Slice', <'app.slice'>), ('Type', <'exec'>),"
      " ('ExitType', <'cgroup'>), ('CollectMode', <'inactive-or-failed'>),"
      " ('PartOf', <['graphical-session.target']>), ('Environment', <%^as>),"
      " ('WorkingDirectory', <%s>), ('ExecStartEx', <[(%s, %^as, ['no-env-expand'])]>)]",
      name, environment, folder, command[0], command);
}

static void
on_unit_started (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);

  if (reply != NULL)
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
launch (GTask *task, const RelayDesktopFile *file)
{
  const Start *self = g_task_get_task_data (task);
  GError *error = NULL;
  g_auto (GStrv) command = relay_desktop_file_get_command (file, &error);
  g_autofree char *unit = make_unit_name (file->id);
  g_autofree char *path =
      g_key_file_get_string (file->keys, G_KEY_FILE_DESKTOP_GROUP, "Path", NULL);
  const char *folder =
      path != NULL && g_path_is_absolute (path) && g_file_test (path, G_FILE_TEST_IS_DIR)
          ? path
          : g_get_home_dir ();

  if (command == NULL)
    g_task_return_error (task, error);
  else if (!relay_is_systemd_service ())
    launch_as_child (task, command, folder);
  else /* A child of ours would live in our sandbox, and be ended with us. */
    g_dbus_connection_call (g_task_get_source_object (task), "org.freedesktop.systemd1",
                            "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
                            "StartTransientUnit",
                            g_variant_new ("(ss@a(sv)a(sa(sv)))", unit, "fail",
                                           describe_unit (self, file->name, command, folder), NULL),
                            NULL, G_DBUS_CALL_FLAGS_NONE, -1, g_task_get_cancellable (task),
                            on_unit_started, g_object_ref (task));
}

/* An app that is merely slow has the call, and must not be started a second time. */
static gboolean
may_launch_after (const GError *error)
{
  return g_dbus_error_is_remote_error (error) &&
         !g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY) &&
         !g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_TIMED_OUT);
}

static gboolean
shows_app_is_running (const GError *error)
{
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_INTERFACE) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_OBJECT);
}

/* Takes `error`, which says why the bus has not done it. An app that runs but knows no Activate is
 * launched all the same, since a second instance brings the first to the front. */
static void
fall_back (GTask *task, GError *error)
{
  const Start *self = g_task_get_task_data (task);
  g_autoptr (GError) cause = error;
  g_autoptr (RelayDesktopFile) file = NULL;
  gboolean is_running = shows_app_is_running (cause);

  if ((self->flags & RELAY_START_BY_DESKTOP_FILE) && may_launch_after (cause) &&
      (!is_running || (self->flags & RELAY_START_PRESENT)))
    file = relay_desktop_file_find (self->id);
  if (file != NULL)
    launch (task, file);
  else if (is_running)
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, g_steal_pointer (&cause));
}

static void
on_activated (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);

  if (reply != NULL)
    g_task_return_boolean (task, TRUE);
  else
    fall_back (task, error);
}

/* As the Desktop Entry Specification derives it from the name. */
static char *
make_object_path (const char *id)
{
  char *path = g_strconcat ("/", id, NULL);

  return g_strdelimit (g_strdelimit (path, ".", '/'), "-", '_');
}

void
relay_app_start_async (GDBusConnection *bus, const char *app, RelayStartFlags flags,
                       const char *token, GCancellable *cancellable, GAsyncReadyCallback callback,
                       gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (bus, cancellable, callback, user_data);
  Start *self = g_new (Start, 1);
  g_autoptr (GVariantBuilder) data = g_variant_builder_new (G_VARIANT_TYPE_VARDICT);
  g_autofree char *path = NULL;

  *self = (Start){relay_app_name_dup_id (app), flags, g_strdup (token)};
  g_task_set_task_data (task, self, start_free);
  path = make_object_path (self->id);
  for (gsize i = 0; token != NULL && i < G_N_ELEMENTS (token_names); i++)
    g_variant_builder_add (data, "{sv}", token_names[i].platform_data,
                           g_variant_new_string (token));

  if (!g_dbus_is_name (self->id))
    fall_back (task, g_dbus_error_new_for_dbus_error ("org.freedesktop.DBus.Error.ServiceUnknown",
                                                      "Its id is no bus name"));
  else if (flags & RELAY_START_PRESENT)
    g_dbus_connection_call (bus, self->id, path, "org.freedesktop.Application", "Activate",
                            g_variant_new ("(a{sv})", data), NULL, G_DBUS_CALL_FLAGS_NONE, -1,
                            cancellable, on_activated, g_object_ref (task));
  else /* Unlike StartServiceByName, this finds an app that runs without a service file. */
    g_dbus_connection_call (bus, self->id, path, "org.freedesktop.DBus.Peer", "Ping", NULL, NULL,
                            G_DBUS_CALL_FLAGS_NONE, -1, cancellable, on_activated,
                            g_object_ref (task));
}

gboolean
relay_app_start_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

/* Returns NULL if there is no answer of that type. `bus` may be NULL. */
static GVariant *
get_property (GDBusConnection *bus, const char *name, const char *path, const char *interface,
              const char *property, const GVariantType *type)
{
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (GVariant) value = NULL;

  if (bus != NULL)
    reply = g_dbus_connection_call_sync (bus, name, path, "org.freedesktop.DBus.Properties", "Get",
                                         g_variant_new ("(ss)", interface, property),
                                         G_VARIANT_TYPE ("(v)"), G_DBUS_CALL_FLAGS_NO_AUTO_START,
                                         -1, NULL, NULL);
  if (reply != NULL)
    g_variant_get (reply, "(v)", &value);
  return value != NULL && g_variant_is_of_type (value, type) ? g_steal_pointer (&value) : NULL;
}

/* A server would get systemd's environment, which may be newer than ours. That can keep its display
 * after a logout, which only logind tells. */
gboolean
relay_session_may_start_server (GDBusConnection *bus)
{
  g_autoptr (GDBusConnection) system_bus = g_bus_get_sync (G_BUS_TYPE_SYSTEM, NULL, NULL);
  g_autoptr (GVariant) state =
      get_property (system_bus, "org.freedesktop.login1", "/org/freedesktop/login1/user/self",
                    "org.freedesktop.login1.User", "State", G_VARIANT_TYPE_STRING);
  g_autoptr (GVariant) variables =
      get_property (bus, "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                    "org.freedesktop.systemd1.Manager", "Environment", G_VARIANT_TYPE_STRING_ARRAY);
  g_auto (GStrv) environment =
      variables != NULL ? g_variant_dup_strv (variables, NULL) : g_get_environ ();
  const char *desktop = g_environ_getenv (environment, "XDG_CURRENT_DESKTOP");

  if (state != NULL &&
      !g_regex_match_simple ("active|online", g_variant_get_string (state, NULL), 0, 0))
    return FALSE;
  if (desktop != NULL && g_regex_match_simple ("GNOME|KDE|Cinnamon|COSMIC", desktop, 0, 0))
    return FALSE;
  return g_environ_getenv (environment, "DISPLAY") != NULL ||
         g_environ_getenv (environment, "WAYLAND_DISPLAY") != NULL;
}
