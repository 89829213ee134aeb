/* The desktop of a session: shows the store's notices as notifications, and starts apps. */
#pragma once

#include "core/ports/clock.h"
#include "core/ports/desktop.h"
#include "core/ports/notification-store.h"
#include "net/transport.h"

#include <gio/gio.h>

/* The person clicked the notification of a message whose subscription has `opened`. It is called
 * outside any transaction, before the app is presented. */
typedef void (*RelayOpenedFunc) (const char *app, const RelayMessage *message, gpointer user_data);

/* `bus` is the connection that g_bus_get() gives for the session: libnotify posts on that one, and
 * some servers report a click to the poster alone. `store` and `clock` must outlive the desktop.
 * `ca_file` may be NULL. Notices that an earlier run left in the store are taken up. */
RelayDesktop *relay_desktop_new (GDBusConnection *bus, RelayStore *store, RelayClock *clock,
                                 const char *ca_file, RelayOpenedFunc opened, gpointer user_data);
/* The same, for a core that sets a listener. */
RelayDesktop *relay_notifier_new (GDBusConnection *bus, RelayStore *store, RelayClock *clock,
                                  RelayConnector *connector);
/* Does not wait for a hung server. */
void relay_desktop_free (RelayDesktop *desktop);

/* Whether a notification is still to be shown, or an app to be presented. */
gboolean relay_desktop_is_busy (RelayDesktop *desktop);

gboolean relay_desktop_set_muted (RelayDesktop *desktop, const char *app, gboolean muted,
                                  GError **error);
void relay_desktop_set_focused (RelayDesktop *desktop, const char *app, const char *caller,
                                gboolean focused);
/* A NULL tag withdraws all. */
gboolean relay_desktop_withdraw (RelayDesktop *desktop, const char *app, const char *tag,
                                 GError **error);
void relay_desktop_caller_left (RelayDesktop *desktop, const char *caller);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayDesktop, relay_desktop_free)
