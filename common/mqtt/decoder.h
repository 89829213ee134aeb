/* Reads the packets of one connection, in either direction, from bytes in any portions. */
#pragma once

#include "mqtt/packet.h"

typedef struct MqttDecoder MqttDecoder;

/* A packet that declares more than `largest` bytes in all is MQTT_ERROR_TOO_LARGE. */
MqttDecoder *mqtt_decoder_new (gsize largest);
void mqtt_decoder_free (MqttDecoder *self);

/* From now on a QoS 1 PUBLISH that is too large is no error, but comes `truncated`. A server would
 * send it again on each new connection until it is acknowledged. */
void mqtt_decoder_truncate_large_messages (MqttDecoder *self);

void mqtt_decoder_feed (MqttDecoder *self, const guint8 *data, gsize length);

/* FALSE without an error when more bytes are needed. After an error (MQTT_ERROR) the stream is
 * beyond repair: answer with mqtt_error_get_reason_code() and close. What the packet points to
 * lasts until the next call on the decoder. Whether the peer may send it is the caller's matter. */
gboolean mqtt_decoder_next (MqttDecoder *self, MqttPacket *packet, GError **error);

/* The bytes that no packet has taken yet. */
const guint8 *mqtt_decoder_peek (MqttDecoder *self, gsize *length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MqttDecoder, mqtt_decoder_free)
