/* What a message shows only to the rest of the library. */
#pragma once

#include <glib-object.h>

typedef struct _PushRelayMessage PushRelayMessage;

typedef struct ClientEnvelope ClientEnvelope;

/* Takes a (tssuxa{sv}). */
PushRelayMessage *client_message_new (GVariant *entry);
void client_message_install_properties (GObjectClass *object_class);
gboolean client_message_is_held (PushRelayMessage *self);
/* Such a message was not emitted, and can be acknowledged all the same. */
void client_message_set_peeked (PushRelayMessage *self);
gboolean client_message_is_peeked (PushRelayMessage *self);
ClientEnvelope *client_message_ensure_envelope (PushRelayMessage *self);

/* `text` may be NULL. */
ClientEnvelope *client_envelope_new (const char *text);
void client_envelope_free (ClientEnvelope *self);
