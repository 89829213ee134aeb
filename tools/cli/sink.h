/* The sinks of `listen`: a stream or a program. A message is acknowledged only if one took it. */
#pragma once

#include "push-relay.h"

/* Writes `line` to `fd`; to a pipe, it then waits until the reader has read it. Fails with
 * G_FILE_ERROR_PIPE if the reader left, and G_IO_ERROR_CANCELLED if `stop_fd` became readable. */
gboolean cli_sink_write_line (int fd, const char *line, int stop_fd, GError **error);

/* Runs `argv` with the payload as its standard input and the rest of the message in its
 * environment. It waits for the program, but passes on a SIGTERM when `stop_fd` becomes readable.
 * If it ran and failed, the error is a G_SPAWN_EXIT_ERROR. */
gboolean cli_sink_run_program (const char *const *argv, PushRelayMessage *message, int stop_fd,
                               GError **error);
