/* All apps that are signed in, kept up to date. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_APP_LIST (push_relay_app_list_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayAppList, push_relay_app_list, PUSH_RELAY, APP_LIST, GObject)

PushRelayAppList *push_relay_app_list_new (GError **error);

gboolean push_relay_app_list_get_loaded (PushRelayAppList *self);
const GError *push_relay_app_list_get_error (PushRelayAppList *self);

G_END_DECLS
