/* The methods of org.pushrelay.Relay1 that concern notifications. */
#pragma once

#include "bus/call.h"

/* For an app that is signed in and that the caller may act for. It does not reply: the reply is
 * empty, or `error`. */
typedef gboolean (*RelayNotificationMethod) (RelayDesktop *desktop, const RelayCall *call,
                                             GError **error);

/* Returns NULL for any other method. */
RelayNotificationMethod relay_find_notification_method (const char *name);
