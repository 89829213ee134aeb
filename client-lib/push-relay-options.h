/* How a subscription treats its messages. What is not set stays as it was. */
#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_OPTIONS (push_relay_options_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayOptions, push_relay_options, PUSH_RELAY, OPTIONS, GObject)

PushRelayOptions *push_relay_options_new (void);

void push_relay_options_set_notifications (PushRelayOptions *self, gboolean notifications);
void push_relay_options_set_title (PushRelayOptions *self, const char *title);
void push_relay_options_set_retry (PushRelayOptions *self, gboolean retry);
void push_relay_options_set_inbox (PushRelayOptions *self, gboolean inbox);
void push_relay_options_set_wake (PushRelayOptions *self, gboolean wake);
void push_relay_options_set_opened (PushRelayOptions *self, gboolean opened);
void push_relay_options_set_wait (PushRelayOptions *self, gboolean wait);

void push_relay_options_set_join (PushRelayOptions *self, gboolean join);
void push_relay_options_set_silent_withdraws (PushRelayOptions *self, gboolean silent_withdraws);
void push_relay_options_set_muted (PushRelayOptions *self, gboolean muted);
const char *push_relay_options_get_title (PushRelayOptions *self);
gboolean push_relay_options_get_notifications (PushRelayOptions *self);
gboolean push_relay_options_get_retry (PushRelayOptions *self);
gboolean push_relay_options_get_inbox (PushRelayOptions *self);
gboolean push_relay_options_get_wake (PushRelayOptions *self);
gboolean push_relay_options_get_opened (PushRelayOptions *self);
gboolean push_relay_options_get_wait (PushRelayOptions *self);
gboolean push_relay_options_get_join (PushRelayOptions *self);
gboolean push_relay_options_get_silent_withdraws (PushRelayOptions *self);
gboolean push_relay_options_get_muted (PushRelayOptions *self);

G_END_DECLS
