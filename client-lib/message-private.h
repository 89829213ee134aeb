/* What a message shows only to the rest of the library. message.ini describes the fields. */
#pragma once

#include "appwrite/envelope.h"
#include "push-relay.h"

typedef struct {
  guint64 entry_id;
  const char *topic;
  const char *text;
  guint32 qos;
  gint64 received;
  const char *button;
  const char *reply;
  const char *content_type;
} ClientEntry;

/* The parts of the envelope that the daemon does not read, or reads more strictly. */
typedef struct {
  char *data_json;
  const char *priority;
  const char *action;
  const char *image;
  const char *icon;
  const char *sound;
  const char *color;
  const char *channel_id;
  int badge;
  gboolean content_available;
} ClientDetails;

/* Takes a (tssuxa{sv}). */
PushRelayMessage *client_message_new (GVariant *entry);
void client_message_install_keys (GObjectClass *object_class);

const ClientEntry *client_message_get_entry (PushRelayMessage *self);
/* The payload is parsed only when one of these two is asked for. */
const AppwriteEnvelope *client_message_get_envelope (PushRelayMessage *self);
const ClientDetails *client_message_get_details (PushRelayMessage *self);

gboolean client_message_is_held (PushRelayMessage *self);
/* Such a message was not emitted, and can be acknowledged all the same. */
void client_message_set_peeked (PushRelayMessage *self);
gboolean client_message_is_peeked (PushRelayMessage *self);
