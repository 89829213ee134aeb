/* A button on an app's notifications. */
#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_BUTTON (push_relay_button_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayButton, push_relay_button, PUSH_RELAY, BUTTON, GObject)

PushRelayButton *push_relay_button_new (const char *id, const char *label);

const char *push_relay_button_get_id (PushRelayButton *self);
void push_relay_button_set_id (PushRelayButton *self, const char *id);
const char *push_relay_button_get_label (PushRelayButton *self);
void push_relay_button_set_label (PushRelayButton *self, const char *label);
gboolean push_relay_button_get_present (PushRelayButton *self);
void push_relay_button_set_present (PushRelayButton *self, gboolean present);
gboolean push_relay_button_get_reply (PushRelayButton *self);
void push_relay_button_set_reply (PushRelayButton *self, gboolean reply);
const char *push_relay_button_get_placeholder (PushRelayButton *self);
void push_relay_button_set_placeholder (PushRelayButton *self, const char *placeholder);

G_END_DECLS
