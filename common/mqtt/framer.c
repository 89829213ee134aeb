/* Cuts a byte stream into whole packets (MQTT 2.1). */
#include "mqtt/framer.h"

#include "mqtt/flags.h"

#include <string.h>

/* Enough for ordinary traffic to need no allocation. */
#define RESTING_CAPACITY 2048U
#define MAX_VARINT_LENGTH 4

int
mqtt_varint_parse (const guint8 *data, gsize length, guint32 *value)
{
  *value = 0;
  for (int i = 0; i < MAX_VARINT_LENGTH; i++) {
    if ((gsize) i == length)
      return 0;
    *value |= (guint32) (data[i] & MQTT_VARINT_DIGIT) << (7 * i);
    if ((data[i] & MQTT_VARINT_MORE) == 0)
      return i > 0 && data[i] == 0 ? -1 : i + 1; /* [MQTT-1.5.5-1]: the fewest bytes */
  }
  return -1;
}

void
mqtt_framer_clear (MqttFramer *self)
{
  g_free (self->data);
  *self = (MqttFramer){.largest = self->largest, .truncates = self->truncates};
}

const guint8 *
mqtt_framer_peek (const MqttFramer *self, gsize *length)
{
  *length = self->end - self->start;
  return *length > 0 ? self->data + self->start : NULL;
}

/* Room is left for as many bytes as were moved, so the input that it takes to force the next move
 * pays for it. */
static void
make_room (MqttFramer *self, gsize wanted)
{
  gsize unread = self->end - self->start;

  if (self->start > 0)
    memmove (self->data, self->data + self->start, unread);
  self->start = 0;
  self->end = unread;
  self->capacity = MAX (2 * unread + wanted, RESTING_CAPACITY);
  self->data = g_realloc (self->data, self->capacity);
}

void
mqtt_framer_feed (MqttFramer *self, const guint8 *data, gsize length)
{
  gsize discarded = MIN (length, self->to_discard);

  self->to_discard -= discarded;
  length -= discarded;
  if (length == 0)
    return;
  data += discarded;
  if (length > self->capacity - self->end)
    make_room (self, length);
  memcpy (self->data + self->end, data, length);
  self->end += length;
}

/* Gives back what a burst or a large packet took. */
static gboolean
wait_for_more (MqttFramer *self)
{
  if (self->start == self->end)
    self->start = self->end = 0;
  if (self->capacity > RESTING_CAPACITY && self->end - self->start < self->capacity / 4)
    make_room (self, 0);
  return FALSE;
}

static gboolean
check_first_byte (guint8 byte, GError **error)
{
  guint type = byte >> MQTT_HEADER_TYPE_SHIFT;
  guint flags = byte & MQTT_HEADER_FLAGS;
  guint qos = flags >> MQTT_PUBLISH_QOS_SHIFT & MQTT_TWO_BITS;
  gboolean valid = flags == mqtt_fixed_flags (type);

  if (type == 0) {
    g_set_error_literal (error, MQTT_ERROR, MQTT_ERROR_BAD_TYPE, "packet type 0 is reserved");
    return FALSE;
  }
  if (type > MQTT_PACKET_PUBACK && type < MQTT_PACKET_SUBSCRIBE) {
    g_set_error (error, MQTT_ERROR, MQTT_ERROR_UNEXPECTED_PACKET, "%s: QoS 2 is not in use",
                 mqtt_packet_type_to_string (type));
    return FALSE;
  }

  if (type == MQTT_PACKET_PUBLISH) /* [MQTT-3.3.1-4], [MQTT-3.3.1-2] */
    valid = qos != MQTT_TWO_BITS && (qos > 0 || (flags & MQTT_PUBLISH_DUP) == 0);
  if (!valid)
    g_set_error (error, MQTT_ERROR, MQTT_ERROR_BAD_FLAGS, "%s: the flags may not be 0x%X",
                 mqtt_packet_type_to_string (type), flags);
  return valid;
}

static gboolean
needs_acknowledging (guint8 first_byte)
{
  return first_byte >> MQTT_HEADER_TYPE_SHIFT == MQTT_PACKET_PUBLISH &&
         (first_byte >> MQTT_PUBLISH_QOS_SHIFT & MQTT_TWO_BITS) > 0;
}

/* Keeps what it takes to acknowledge a PUBLISH: its topic and packet id (MQTT 3.3.2). */
static gboolean
truncate_publish (MqttFramer *self, gsize header_length, gsize body_length, MqttFrame *frame)
{
  guint8 *header = self->data + self->start;
  guint8 *body = header + header_length;
  gsize available = self->end - self->start - header_length;
  gsize kept;

  if (available < 2)
    return wait_for_more (self);
  kept = MIN (2 + ((gsize) body[0] << 8 | body[1]) + 2, body_length);
  if (available < kept)
    return wait_for_more (self);

  self->start += header_length + MIN (available, body_length);
  self->to_discard = body_length - MIN (available, body_length);
  *frame = (MqttFrame){header[0], body, kept, TRUE};
  return TRUE;
}

gboolean
mqtt_framer_next (MqttFramer *self, MqttFrame *frame, GError **error)
{
  gsize unread;
  const guint8 *header = mqtt_framer_peek (self, &unread);
  guint32 body_length;
  int digits;
  gsize size;

  if (unread == 0)
    return wait_for_more (self);
  if (!check_first_byte (header[0], error))
    return FALSE;

  digits = mqtt_varint_parse (header + 1, unread - 1, &body_length);
  if (digits == 0)
    return wait_for_more (self);
  if (digits < 0) {
    g_set_error_literal (error, MQTT_ERROR, MQTT_ERROR_BAD_INTEGER,
                         "a packet's Remaining Length is over-long");
    return FALSE;
  }

  size = 1 + (gsize) digits + body_length;
  if (size > self->largest && self->truncates && needs_acknowledging (header[0]))
    return truncate_publish (self, 1 + (gsize) digits, body_length, frame);
  if (size > self->largest) {
    g_set_error (error, MQTT_ERROR, MQTT_ERROR_TOO_LARGE,
                 "a %s of %zu bytes is larger than the limit of %zu",
                 mqtt_packet_type_to_string (header[0] >> MQTT_HEADER_TYPE_SHIFT), size,
                 self->largest);
    return FALSE;
  }
  if (size > unread)
    return wait_for_more (self);

  self->start += size;
  *frame = (MqttFrame){header[0], self->data + self->start - body_length, body_length};
  return TRUE;
}
