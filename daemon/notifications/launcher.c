/* Finds an app's desktop file, and starts or presents the app. */
#include "notifications/launcher.h"
#include "util/app-name.h"
#include "util/systemd.h"

#include <unistd.h>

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
  char *token; /* (nullable) */
} Presentation;

/* g_desktop_app_info_new() would index and watch every folder of desktop files for good, and would
 * notice a change only some time later. */
GDesktopAppInfo *
relay_app_load_desktop_file (const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);
  const char *const *system_folders = g_get_system_data_dirs ();

  for (const char *folder = g_get_user_data_dir (); folder != NULL; folder = *system_folders++) {
    g_autofree char *path = g_strdup_printf ("%s/applications/%s.desktop", folder, id);
    g_autoptr (GDesktopAppInfo) info = g_desktop_app_info_new_from_filename (path);

    if (info != NULL)
      return g_desktop_app_info_get_is_hidden (info) ? NULL : g_steal_pointer (&info);
  }
  return NULL;
}

gboolean
relay_app_is_command (const char *app)
{
  return relay_app_name_has_id (app, RELAY_COMMAND_APP);
}

const char *
relay_app_get_click_target (const char *app)
{
  g_autoptr (GDesktopAppInfo) settings = NULL;

  if (!relay_app_is_command (app))
    return app;
  settings = relay_app_load_desktop_file (RELAY_SETTINGS_APP);
  return settings != NULL ? RELAY_SETTINGS_APP : NULL;
}

static void
on_started (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  g_autofree char *id = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);

  if (reply == NULL)
    g_debug ("Cannot wake %s: %s", id, error->message);
}

void
relay_app_start (GDBusConnection *bus, const char *app)
{
  char *id = relay_app_name_dup_id (app);

  g_dbus_connection_call (bus, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                          "org.freedesktop.DBus", "StartServiceByName",
                          g_variant_new ("(su)", id, 0), NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL,
                          on_started, id);
}

static void
presentation_free (gpointer data)
{
  Presentation *self = data;

  g_free (self->id);
  g_free (self->token);
  g_free (self);
}

static void
launch_as_child (GTask *task, GDesktopAppInfo *info)
{
  const Presentation *self = g_task_get_task_data (task);
  g_autoptr (GAppLaunchContext) context = g_app_launch_context_new ();
  GError *error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (token_names); i++) {
    if (self->token != NULL)
      g_app_launch_context_setenv (context, token_names[i].variable, self->token);
    else
      g_app_launch_context_unsetenv (context, token_names[i].variable);
  }
  if (g_app_info_launch (G_APP_INFO (info), NULL, context, &error))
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
  return g_strdup_printf ("app-%.200s@%08x.service", escaped->str, g_random_int ());
}

/* `gio launch` knows the whole of the desktop file format. It exits at once, so the unit must last
 * as long as any of its processes does. */
static GVariant *
describe_unit (const Presentation *self, GDesktopAppInfo *info, const char *gio)
{
  g_autoptr (GString) file = g_string_new (g_desktop_app_info_get_filename (info));
  g_autoptr (GVariantBuilder) environment = g_variant_builder_new (G_VARIANT_TYPE ("as"));

  g_string_replace (file, "$", "$$", 0);
  for (gsize i = 0; self->token != NULL && i < G_N_ELEMENTS (token_names); i++)
    g_variant_builder_add_value (
        environment, g_variant_new_printf ("%s=%s", token_names[i].variable, self->token));

  return g_variant_new_parsed ("[('Description', <%s>), ('Slice', <'app.slice'>),"
                               " ('Type', <'exec'>), ('ExitType', <'cgroup'>),"
                               " ('CollectMode', <'inactive-or-failed'>), ('Environment', <%as>),"
                               " ('ExecStart', <[(%s, ['gio', 'launch', %s], false)]>)]",
                               g_app_info_get_name (G_APP_INFO (info)), environment, gio,
                               file->str);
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

/* A child of ours would live in our sandbox, and be ended with us. */
static void
launch_as_unit (GTask *task, GDesktopAppInfo *info)
{
  const Presentation *self = g_task_get_task_data (task);
  g_autofree char *gio = g_find_program_in_path ("gio");
  g_autofree char *unit = make_unit_name (self->id);

  if (gio == NULL) {
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                             "GLib's gio command is not installed");
    return;
  }
  g_dbus_connection_call (
      g_task_get_source_object (task), "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
      "org.freedesktop.systemd1.Manager", "StartTransientUnit",
      g_variant_new ("(ss@a(sv)a(sa(sv)))", unit, "fail", describe_unit (self, info, gio), NULL),
      NULL, G_DBUS_CALL_FLAGS_NONE, -1, g_task_get_cancellable (task), on_unit_started,
      g_object_ref (task));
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

static void
on_activated (GObject *bus, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  const Presentation *self = g_task_get_task_data (task);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);
  g_autoptr (GDesktopAppInfo) info = NULL;

  if (reply != NULL) {
    g_task_return_boolean (task, TRUE);
    return;
  }

  if (may_launch_after (error))
    info = relay_app_load_desktop_file (self->id);
  if (info == NULL && shows_app_is_running (error))
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_PENDING, "%s", error->message);
  else if (info == NULL)
    g_task_return_error (task, g_steal_pointer (&error));
  else if (relay_is_systemd_service ())
    launch_as_unit (task, info);
  else
    launch_as_child (task, info);
}

/* As the Desktop Entry Specification derives it from the name. */
static char *
make_object_path (const char *id)
{
  char *path = g_strconcat ("/", id, NULL);

  return g_strdelimit (g_strdelimit (path, ".", '/'), "-", '_');
}

void
relay_app_present_async (GDBusConnection *bus, const char *app, const char *token,
                         GCancellable *cancellable, GAsyncReadyCallback callback,
                         gpointer user_data)
{
  GTask *task = g_task_new (bus, cancellable, callback, user_data);
  Presentation *self = g_new (Presentation, 1);
  g_autoptr (GVariantBuilder) data = g_variant_builder_new (G_VARIANT_TYPE_VARDICT);
  g_autofree char *path = NULL;

  *self = (Presentation){relay_app_name_dup_id (app), g_strdup (token)};
  g_task_set_task_data (task, self, presentation_free);

  path = make_object_path (self->id);
  for (gsize i = 0; token != NULL && i < G_N_ELEMENTS (token_names); i++)
    g_variant_builder_add (data, "{sv}", token_names[i].platform_data,
                           g_variant_new_string (token));
  g_dbus_connection_call (bus, self->id, path, "org.freedesktop.Application", "Activate",
                          g_variant_new ("(a{sv})", data), NULL, G_DBUS_CALL_FLAGS_NONE, -1,
                          cancellable, on_activated, task);
}

gboolean
relay_app_present_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}
