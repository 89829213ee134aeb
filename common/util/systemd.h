/* What systemd tells a process about itself. */
#pragma once

#include <glib.h>
#include <unistd.h>

static inline gboolean
relay_is_systemd_service (void)
{
  const char *pid = g_getenv ("SYSTEMD_EXEC_PID");

  return pid != NULL && g_ascii_strtoll (pid, NULL, 10) == getpid ();
}
