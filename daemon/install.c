/* --install and --uninstall.
 *
 * There can be three daemons: this program, the user's copy and the system's. The newest must win,
 * since an older one cannot open a newer store, and of equals the system's, which gets updates. The
 * user's files hide the system's, so the copy is removed when it loses.
 *
 * Versions come from the programs that the service files name, and not from the bus, where a newer
 * daemon that cannot start would look like none. The service file is written last and removed
 * first, so the next --install finishes one that was interrupted.
 */
#include "config.h"

#include "install.h"

#include "process.h"
#include "relay-names.h"
#include "templates.h"
#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#define PROGRAM_NAME "push-relayd"
/* Under $XDG_DATA_HOME. */
#define COPY "push-relay/" PROGRAM_NAME
#define SERVICE "dbus-1/services/" RELAY_BUS_NAME ".service"
#define UNIT "systemd/user/push-relay.service"
#define UNIT_LINK "systemd/user/graphical-session.target.wants/push-relay.service"
/* Under $XDG_CONFIG_HOME. */
#define AUTOSTART "autostart/" RELAY_BUS_NAME ".desktop"

#define VERSION_SECONDS 20
#define STOP_TIME (30 * G_TIME_SPAN_SECOND)
#define STOP_POLL (20 * G_TIME_SPAN_MILLISECOND)

static char *
in_data_home (const char *name)
{
  return g_build_filename (g_get_user_data_dir (), name, NULL);
}

static gboolean
make_parent (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);

  return g_mkdir_with_parents (folder, 0700) == 0 || relay_fail_with_errno (folder, error);
}

/* The lock lasts until the process ends or executes another program. */
static gboolean
take_lock (int flags, GError **error)
{
  g_autofree char *path = g_build_filename (g_get_user_runtime_dir (), "push-relay.lock", NULL);
  int fd;

  if (!make_parent (path, error))
    return FALSE;
  fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  return (fd >= 0 && flock (fd, LOCK_EX | flags) == 0) || relay_fail_with_errno (path, error);
}

/* A version is NULL where there is no daemon that runs. */
static gboolean
is_as_new (const char *version, const char *other)
{
  return version != NULL && (other == NULL || strverscmp (version, other) >= 0);
}

static void
limit_time (gpointer data)
{
  alarm (VERSION_SECONDS);
}

char *
relay_run_for_version (const char *program, GError **error)
{
  const char *argv[] = {program, "--version", NULL};
  char *environment[] = {NULL};
  g_autofree char *output = NULL;
  g_autofree char *complaint = NULL;

  if (!g_spawn_sync (NULL, (char **) argv, environment, G_SPAWN_DEFAULT, limit_time, NULL, &output,
                     &complaint, NULL, error))
    return NULL;
  if (g_str_has_prefix (output, PROGRAM_NAME " "))
    return g_strstrip (g_strdup (output + strlen (PROGRAM_NAME)));
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("“%s” does not run: %s"), program,
               g_strstrip (complaint));
  return NULL;
}

/* The version of the program in the first service file under `folders`. A session may list the
 * user's own data folder among the system's, so `skipped` is passed over. */
static char *
find_version (const char *const *folders, const char *skipped, char **program)
{
  g_autoptr (GKeyFile) service = g_key_file_new ();
  g_autofree char *command = NULL;
  g_auto (GStrv) argv = NULL;

  for (; *folders != NULL && command == NULL; folders++) {
    g_autofree char *path = g_build_filename (*folders, SERVICE, NULL);

    if (!relay_is_same_file (*folders, skipped) &&
        g_key_file_load_from_file (service, path, 0, NULL))
      command = g_key_file_get_string (service, "D-BUS Service", "Exec", NULL);
  }
  if (command == NULL || !g_shell_parse_argv (command, NULL, &argv, NULL))
    return NULL;
  if (program != NULL)
    *program = g_strdup (argv[0]);
  return relay_run_for_version (argv[0], NULL);
}

/* The three formats agree on a path in double quotes only if it has none of these. */
static gboolean
check_quotable (const char *path, GError **error)
{
  gboolean quotable = g_utf8_validate (path, -1, NULL);

  for (const char *c = path; *c != '\0'; c++)
    quotable &= !g_ascii_iscntrl (*c) && strchr ("\"'`$%\\", *c) == NULL;
  if (!quotable)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_FILENAME,
                 _ ("A service file cannot name “%s”. Set XDG_DATA_HOME to a folder without "
                    "quotes, backslashes, dollar and percent signs in its path."),
                 path);
  return quotable;
}

static gboolean
write_file (const char *path, const char *contents, gsize size, int mode, GError **error)
{
  return make_parent (path, error) &&
         g_file_set_contents_full (path, contents, (gssize) size,
                                   G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                   mode, error);
}

static gboolean
write_template (const char *path, const char *template, const char *copy, GError **error)
{
  g_autoptr (GString) text = g_string_new (template);

  g_string_replace (text, "@DAEMON@", copy, 0);
  return write_file (path, text->str, text->len, 0644, error);
}

/* Running it first catches a folder that is mounted noexec, and libraries that only the app has. */
static gboolean
write_program (const char *copy, GError **error)
{
  g_autofree char *trial = g_strconcat (copy, ".new", NULL);
  g_autofree char *contents = NULL;
  g_autofree char *version = NULL;
  gsize size;

  if (g_file_get_contents (RELAY_OWN_PROGRAM, &contents, &size, error) &&
      write_file (trial, contents, size, 0755, error))
    version = relay_run_for_version (trial, error);
  if (version != NULL && (g_rename (trial, copy) == 0 || relay_fail_with_errno (copy, error)))
    return TRUE;
  g_unlink (trial);
  return FALSE;
}

static gboolean
write_copy (GError **error)
{
  g_autofree char *copy = in_data_home (COPY);
  g_autofree char *service = in_data_home (SERVICE);
  g_autofree char *unit = in_data_home (UNIT);
  g_autofree char *link = in_data_home (UNIT_LINK);
  g_autofree char *autostart = g_build_filename (g_get_user_config_dir (), AUTOSTART, NULL);

  return check_quotable (copy, error) && write_program (copy, error) &&
         write_template (unit, UNIT_TEMPLATE, copy, error) && make_parent (link, error) &&
         (symlink ("../push-relay.service", link) == 0 || errno == EEXIST ||
          relay_fail_with_errno (link, error)) &&
         (g_file_test (autostart, G_FILE_TEST_EXISTS) ||
          write_template (autostart, AUTOSTART_TEMPLATE, copy, error)) &&
         write_template (service, SERVICE_TEMPLATE, copy, error);
}

/* A file that the person wrote, or has turned off, stays. */
static gboolean
autostart_runs_copy (const char *path)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *copy = in_data_home (COPY);
  g_autofree char *program = NULL;
  g_autofree char *enabled = NULL;

  g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, NULL);
  program = g_key_file_get_string (file, "Desktop Entry", "TryExec", NULL);
  enabled = g_key_file_get_string (file, "Desktop Entry", "X-GNOME-Autostart-enabled", NULL);
  return g_strcmp0 (program, copy) == 0 && g_strcmp0 (enabled, "false") != 0 &&
         !g_key_file_get_boolean (file, "Desktop Entry", "Hidden", NULL);
}

static gboolean
remove_copy (gboolean *changed, GError **error)
{
  static const char *const names[] = {SERVICE, UNIT_LINK, UNIT, COPY};
  g_autofree char *autostart = g_build_filename (g_get_user_config_dir (), AUTOSTART, NULL);
  g_autofree char *folder = in_data_home ("push-relay");

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autofree char *path = in_data_home (names[i]);

    if (g_unlink (path) == 0)
      *changed = TRUE;
    else if (errno != ENOENT)
      return relay_fail_with_errno (path, error);
  }
  g_rmdir (folder);
  return !autostart_runs_copy (autostart) || g_unlink (autostart) == 0 ||
         relay_fail_with_errno (autostart, error);
}

/* Seen from a container, the bus's process id may be another program's. */
static void
stop_daemon (GDBusConnection *bus)
{
  g_autoptr (GVariant) name = g_variant_ref_sink (g_variant_new ("(s)", RELAY_BUS_NAME));
  g_autoptr (GVariant) owner = relay_call_bus (bus, "GetNameOwner", name, NULL);
  g_autoptr (GVariant) process = NULL;
  g_autofree char *path = NULL;
  g_autofree char *command = NULL;
  gint64 deadline = g_get_monotonic_time () + STOP_TIME;
  const char *unique_name;
  guint32 pid;

  if (owner != NULL)
    process = relay_call_bus (bus, "GetConnectionUnixProcessID", owner, NULL);
  if (process == NULL)
    return;
  g_variant_get (owner, "(&s)", &unique_name);
  g_variant_get (process, "(u)", &pid);
  path = g_strdup_printf ("/proc/%u/comm", pid);
  if (!g_file_get_contents (path, &command, NULL, NULL) ||
      !g_str_has_prefix (command, PROGRAM_NAME) || kill ((pid_t) pid, SIGTERM) != 0)
    return;
  while (relay_name_has_owner (bus, unique_name) && g_get_monotonic_time () < deadline)
    g_usleep (STOP_POLL);
}

/* This starts the daemon if none runs. */
static gboolean
check_daemon (GDBusConnection *bus, GError **error)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_sync (
      bus, RELAY_BUS_NAME, RELAY_OBJECT_PATH, "org.freedesktop.DBus.Properties", "Get",
      g_variant_new ("(ss)", RELAY_BUS_NAME, "Version"), G_VARIANT_TYPE ("(v)"),
      G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
  g_autoptr (GVariant) value = NULL;

  if (reply == NULL)
    return FALSE;
  g_variant_get (reply, "(v)", &value);
  if (is_as_new (g_variant_get_string (value, NULL), PACKAGE_VERSION))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
               _ ("The session bus still runs the older version %s. Log out and in again."),
               g_variant_get_string (value, NULL));
  return FALSE;
}

gboolean
relay_install (GDBusConnection *bus, GError **error)
{
  const char *data_home[] = {g_get_user_data_dir (), NULL};
  g_autofree char *users = NULL;
  g_autofree char *systems = NULL;
  gboolean changed = FALSE;

  if (!take_lock (0, error))
    return FALSE;
  users = find_version (data_home, "", NULL);
  systems = find_version (g_get_system_data_dirs (), g_get_user_data_dir (), NULL);
  if (is_as_new (systems, PACKAGE_VERSION) && is_as_new (systems, users)) {
    if (!remove_copy (&changed, error))
      return FALSE;
  } else if (!is_as_new (users, PACKAGE_VERSION)) {
    changed = TRUE;
    if (!write_copy (error))
      return FALSE;
  }

  if (changed)
    relay_reload_services (bus);
  if (check_daemon (bus, NULL))
    return TRUE;
  if (!changed)
    relay_reload_services (bus);
  stop_daemon (bus);
  return check_daemon (bus, error);
}

gboolean
relay_uninstall (GDBusConnection *bus, GError **error)
{
  gboolean changed = FALSE;

  if (!take_lock (0, error) || !remove_copy (&changed, error))
    return FALSE;
  if (bus != NULL) {
    relay_reload_services (bus);
    stop_daemon (bus);
  }
  return TRUE;
}

/* An --install that holds the lock may be waiting for this very start. */
void
relay_install_yield_to_system (GDBusConnection *bus, char **argv)
{
  g_autofree char *copy = in_data_home (COPY);
  g_autofree char *program = NULL;
  g_autofree char *version = NULL;
  gboolean changed = FALSE;

  if (!relay_is_same_file (copy, RELAY_OWN_PROGRAM))
    return;
  version = find_version (g_get_system_data_dirs (), g_get_user_data_dir (), &program);
  if (!is_as_new (version, PACKAGE_VERSION) || !take_lock (LOCK_NB, NULL) ||
      !remove_copy (&changed, NULL))
    return;
  relay_reload_services (bus);
  argv[0] = program;
  execv (program, argv);
  _exit (EXIT_FAILURE);
}
