/* The sinks of `listen`: a stream or a program. A message is acknowledged only if one took it. */
#include "config.h"

#include "sink.h"

#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* A broken stream counts as writable: the write tells how it is broken. */
static gboolean
wait_until_writable (int fd, int stop_fd, GError **error)
{
  struct pollfd fds[] = {{fd, POLLOUT}, {stop_fd, POLLIN}};

  if (TEMP_FAILURE_RETRY (poll (fds, G_N_ELEMENTS (fds), -1)) < 0)
    return cli_fail_to_write (errno, error);
  if (fds[0].revents != 0)
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, g_strerror (EINTR));
  return FALSE;
}

/* A write to a pipe succeeds although nobody may ever read it: `head -1` would take one message and
 * lose all that fit into the pipe. So the pipe is cut to one buffer, which makes it writable only
 * when it is empty, and a line counts when it has left the pipe. */
gboolean
cli_sink_write_line (int fd, const char *line, int stop_fd, GError **error)
{
  gboolean is_pipe = fcntl (fd, F_GETPIPE_SZ) > 0;
  gsize left = strlen (line);
  int unread = 0;

  /* Fails while it holds too much of another writer's, and is then a plain stream. */
  is_pipe = is_pipe && fcntl (fd, F_SETPIPE_SZ, PIPE_BUF) > 0;
  while (left > 0) {
    gssize written;

    if (!wait_until_writable (fd, stop_fd, error))
      return FALSE;
    /* No more than a writable pipe takes without blocking. */
    written = write (fd, line, MIN (left, PIPE_BUF));
    if (written < 0 && errno != EINTR && errno != EAGAIN)
      return cli_fail_to_write (errno, error);
    line += MAX (written, 0);
    left -= MAX (written, 0);
  }

  if (!is_pipe)
    return TRUE;
  if (!wait_until_writable (fd, stop_fd, error))
    return FALSE;
  if (poll (&(struct pollfd){fd}, 1, 0) > 0 && ioctl (fd, FIONREAD, &unread) == 0 && unread > 0)
    return cli_fail_to_write (EPIPE, error);
  return TRUE;
}

/* A file and not a pipe, so that a program may read it late or not at all. */
static int
open_payload (GBytes *payload, GError **error)
{
  int fd = memfd_create ("payload", MFD_CLOEXEC);
  gsize size;
  const void *data = g_bytes_get_data (payload, &size);

  if (fd >= 0 && pwrite (fd, size > 0 ? data : "", size, 0) == (gssize) size)
    return fd;
  cli_fail_to_write (errno, error);
  if (fd >= 0)
    close (fd);
  return -1;
}

static gboolean
on_stop (int fd, GIOCondition condition, gpointer process)
{
  g_subprocess_send_signal (process, SIGTERM);
  return G_SOURCE_REMOVE;
}

static void
on_exited (GObject *process, GAsyncResult *result, gpointer exited)
{
  *(gboolean *) exited = TRUE;
}

/* In a context of its own, where no next message can overtake this one. */
static void
wait_for_exit (GSubprocess *process, int stop_fd)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GSource) stop = g_unix_fd_source_new (stop_fd, G_IO_IN);
  gboolean exited = FALSE;

  g_source_set_callback (stop, G_SOURCE_FUNC (on_stop), process, NULL);
  g_source_attach (stop, context);
  g_main_context_push_thread_default (context);
  g_subprocess_wait_async (process, NULL, on_exited, &exited);
  while (!exited)
    g_main_context_iteration (context, TRUE);
  g_main_context_pop_thread_default (context);
  g_source_destroy (stop);
}

/* NULL unsets it, so that the program never sees a value that the command has inherited. */
static void
set_variable (GSubprocessLauncher *launcher, const char *name, const char *value)
{
  if (value != NULL)
    g_subprocess_launcher_setenv (launcher, name, value, TRUE);
  else
    g_subprocess_launcher_unsetenv (launcher, name);
}

gboolean
cli_sink_run_program (const char *const *argv, PushRelayMessage *message, int stop_fd,
                      GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  g_autoptr (GSubprocess) process = NULL;
  int input = open_payload (push_relay_message_get_payload (message), error);

  if (input < 0)
    return FALSE;
  g_subprocess_launcher_take_stdin_fd (launcher, input);
  set_variable (launcher, "PUSH_RELAY_TOPIC", push_relay_message_get_topic (message));
  set_variable (launcher, "PUSH_RELAY_OPENED", push_relay_message_is_opened (message) ? "1" : NULL);
  set_variable (launcher, "PUSH_RELAY_BUTTON", push_relay_message_get_button (message));
  set_variable (launcher, "PUSH_RELAY_REPLY", push_relay_message_get_reply (message));
  process = g_subprocess_launcher_spawnv (launcher, argv, error);
  if (process == NULL)
    return FALSE;

  wait_for_exit (process, stop_fd);
  if (g_subprocess_get_successful (process))
    return TRUE;
  /* A signal is reported as 128 + its number, as in a shell, so that callers test one domain. */
  g_set_error_literal (error, G_SPAWN_EXIT_ERROR,
                       g_subprocess_get_if_exited (process)
                           ? g_subprocess_get_exit_status (process)
                           : 128 + g_subprocess_get_term_sig (process),
                       argv[0]);
  return FALSE;
}
