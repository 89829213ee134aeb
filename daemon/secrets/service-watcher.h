/* Whether there is a Secret Service, and word of when it comes or is unlocked. Never prompts. */
#pragma once

#include <gio/gio.h>

typedef struct RelayServiceWatcher RelayServiceWatcher;

/* The service has appeared, or its default collection has turned out to be `unlocked`. */
typedef void (*RelayServiceChanged) (gboolean unlocked, gpointer user_data);

RelayServiceWatcher *relay_service_watcher_new (GDBusConnection *bus, RelayServiceChanged changed,
                                                gpointer user_data);
void relay_service_watcher_free (RelayServiceWatcher *self);

gboolean relay_service_watcher_is_running (RelayServiceWatcher *self);
/* Whether it runs or the bus can start it. */
gboolean relay_service_watcher_is_available (RelayServiceWatcher *self);

/* Whether to look out for an unlock. Off at first, because it wakes an idle daemon. */
void relay_service_watcher_await_unlock (RelayServiceWatcher *self, gboolean await);
