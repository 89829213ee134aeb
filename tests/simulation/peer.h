/* What the model needs of its side of a connection. */
#pragma once

#include "broker-state.h"
#include "mqtt/decoder.h"

/* The broker's side of a wire. */
typedef struct {
  Model *model;
  Wire *wire;
  MqttDecoder *decoder;
  GPtrArray *requests;
  const char *client_id; /* (nullable), interned */
  gboolean clean_start;
  const Ticket *named;  /* (nullable): in the CONNECT */
  const Ticket *ticket; /* (nullable): in force */
  gsize connack_end;
  GHashTable *filters; /* topic (owned) → QoS */
} Peer;

void peer_accept (Wire *wire, gpointer model);
void peer_receive (Wire *wire, GBytes *bytes);
void peer_forget (Wire *wire);

gboolean peer_is_for (const Peer *self, const char *project, const char *user);
/* Sends a new push, if the connection holds its topic. */
void peer_offer (Peer *self, Push *push);

/* The one connection of that client that has subscribed, or NULL. */
Peer *model_find_subscriber (Model *self, const char *project, const char *user,
                             const char *client_id);
void peer_disconnect (Peer *self, guint8 reason_code);
