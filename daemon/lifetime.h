/* How long the daemon runs: it holds the bus name until it is stopped, has nothing to do, or should
 * make way for a fresh one. */
#pragma once

#include <gio/gio.h>

/* In place of a number of idle seconds. */
#define RELAY_NEVER_IDLE (-1)
#define RELAY_DEFAULT_IDLE (-2)

typedef enum {
  RELAY_WORK_NONE,
  RELAY_WORK_STORED, /* subscriptions, which another run of the daemon would take up */
  RELAY_WORK_WRITES, /* to the keyring, which would be lost */
  RELAY_WORK_CALLS,  /* which would be lost too */
} RelayWork;

/* Gets ready to serve. After G_IO_ERROR_BUSY it is called again. */
typedef gboolean (*RelayStartFunc) (gpointer user_data, GError **error);
/* Asked at each turn of the main loop, so it must be cheap. */
typedef RelayWork (*RelayWorkFunc) (gpointer user_data);

/* Starts, takes `name` and runs the main loop until SIGTERM, SIGINT or SIGHUP, the end of the bus,
 * or `idle_seconds` without work. Those signals are ignored from then on. Returns the exit status,
 * with `error` set if that is a failure. */
int relay_lifetime_run (GDBusConnection *bus, const char *name, int idle_seconds,
                        RelayStartFunc start, RelayWorkFunc get_work, gpointer user_data,
                        GError **error);
