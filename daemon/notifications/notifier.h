/* The desktop of a session: notifications, badges and starting apps. */
#pragma once

#include "core/ports/clock.h"
#include "core/ports/desktop.h"
#include "net/transport.h"
#include "notifications/content.h"
#include "notifications/match.h"

#include <gio/gio.h>

/* `bus` is the connection that g_bus_get() gives for the session: libnotify posts on that one, and
 * some servers report a click to the poster alone. The other three must outlive the desktop. It
 * takes up what an earlier run left in the store. */
RelayDesktop *relay_notifier_new (GDBusConnection *bus, RelayStore *store, RelayClock *clock,
                                  RelayConnector *connector);
/* Does not wait for a hung server. */
void relay_desktop_free (RelayDesktop *desktop);

/* Whether anything would be lost if the daemon left: a notification that waits or that needs its
 * poster, a badge, a press, or what a caller has said that it shows. */
gboolean relay_desktop_is_busy (RelayDesktop *desktop);

/* The D-Bus methods, for an app that is signed in. One that fails changes nothing. */

/* `seconds` is 0 for no end. */
gboolean relay_desktop_set_muted (RelayDesktop *desktop, const char *app, gboolean muted,
                                  guint32 seconds, GError **error);
gboolean relay_desktop_set_badge (RelayDesktop *desktop, const char *app, guint32 count,
                                  GError **error);
gboolean relay_desktop_set_buttons (RelayDesktop *desktop, const char *app, const char *category,
                                    const RelayButton *buttons, gsize count, GError **error);
/* Those that fit, or all for NULL. */
void relay_desktop_withdraw (RelayDesktop *desktop, const char *app, const RelayMatch *match);

void relay_desktop_set_focused (RelayDesktop *desktop, const char *app, const char *caller,
                                gboolean focused);
/* Takes `match`. */
void relay_desktop_set_visible (RelayDesktop *desktop, const char *app, const char *caller,
                                RelayMatch *match);
void relay_desktop_caller_left (RelayDesktop *desktop, const char *caller);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayDesktop, relay_desktop_free)
