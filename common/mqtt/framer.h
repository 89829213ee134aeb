/* Cuts a byte stream into whole packets, at a cost linear in its length (MQTT 2.1). */
#pragma once

#include <glib.h>

typedef struct {
  guint8 first_byte; /* the type and the flags */
  guint8 *body;      /* what follows the fixed header; the reader may overwrite it */
  gsize length;
  gboolean truncated; /* a PUBLISH that is too large: the body ends after its packet id */
} MqttFrame;

/* A zeroed one with the first two fields set is ready. The others are private. */
typedef struct {
  gsize largest;      /* packet, with its fixed header */
  gboolean truncates; /* a larger QoS 1 PUBLISH, instead of failing */
  gsize to_discard;   /* of a truncated packet */
  guint8 *data;
  gsize capacity;
  gsize start;
  gsize end;
} MqttFramer;

/* The size of the variable byte integer at `data`; 0 if it is cut off, -1 if it is over-long. */
int mqtt_varint_parse (const guint8 *data, gsize length, guint32 *value);

void mqtt_framer_clear (MqttFramer *self);
void mqtt_framer_feed (MqttFramer *self, const guint8 *data, gsize length);

/* FALSE without an error when more bytes are needed. A bad fixed header fails without waiting for
 * the body. The frame lasts until the next call on the framer. */
gboolean mqtt_framer_next (MqttFramer *self, MqttFrame *frame, GError **error);

/* The bytes that no frame has taken yet. */
const guint8 *mqtt_framer_peek (const MqttFramer *self, gsize *length);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MqttFramer, mqtt_framer_clear)
