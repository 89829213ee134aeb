/* How long the daemon runs: it holds the bus name until it is stopped or has nothing to do. */
#pragma once

#include <gio/gio.h>

#define RELAY_NEVER_IDLE (-1)

typedef enum {
  RELAY_WORK_NONE,
  RELAY_WORK_STORED,     /* subscriptions, which another run of the daemon would take up */
  RELAY_WORK_UNFINISHED, /* calls and writes, which would be lost */
} RelayWork;

/* Asked at each turn of the main loop, so it must be cheap. */
typedef RelayWork (*RelayWorkFunc) (gpointer user_data);

/* Fails with G_IO_ERROR_BUSY if `name` has an owner. */
gboolean relay_lifetime_check_name (GDBusConnection *bus, const char *name, GError **error);

/* Takes `name` and runs the main loop until SIGTERM, SIGINT or SIGHUP, the end of the bus, or
 * `idle_seconds` without work. Those signals are ignored from then on. */
gboolean relay_lifetime_run (GDBusConnection *bus, const char *name, int idle_seconds,
                             RelayWorkFunc get_work, gpointer user_data, GError **error);

/* For a daemon that cannot start: takes `name` for a moment, and fails each call with `cause`. The
 * bus itself would tell those who had it started only of an exit status. */
void relay_lifetime_refuse (GDBusConnection *bus, const char *name, const GError *cause);
