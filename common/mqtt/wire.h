/* The data types of the wire (MQTT 1.5). Private to the codec. */
#pragma once

#include "mqtt/error.h"

#define MQTT_MAX_VARINT 268435455U

/* The first failure sticks: it empties the reader, and later reads give zero or "". So a parser
 * reads straight on and looks at `error` once. */
typedef struct {
  guint8 *at;
  guint8 *end;
  GError *error; /* (owned) */
} MqttReader;

static inline gsize
mqtt_reader_get_left (const MqttReader *self)
{
  return (gsize) (self->end - self->at);
}

void mqtt_reader_fail (MqttReader *self, MqttError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* A big-endian integer of 1, 2 or 4 bytes. */
guint32 mqtt_read_integer (MqttReader *self, gsize width);
guint32 mqtt_read_varint (MqttReader *self);

/* These two slide the bytes over their length prefix to make room for a NUL, which saves a copy. */
const char *mqtt_read_binary (MqttReader *self, gsize *length);
const char *mqtt_read_string (MqttReader *self);

const guint8 *mqtt_read_rest (MqttReader *self, gsize *length);

/* The size of the variable byte integer at `data`; 0 if it is cut off, -1 if it is over-long. */
int mqtt_varint_parse (const guint8 *data, gsize length, guint32 *value);

/* Without `data` it only measures. */
typedef struct {
  guint8 *data; /* (nullable) */
  gsize length;
  gboolean overflowed; /* a field was too long for its length prefix */
} MqttWriter;

void mqtt_write_bytes (MqttWriter *self, gconstpointer data, gsize length);
void mqtt_write_integer (MqttWriter *self, guint32 value, gsize width);
void mqtt_write_varint (MqttWriter *self, gsize value);
void mqtt_write_binary (MqttWriter *self, gconstpointer data, gsize length);
void mqtt_write_string (MqttWriter *self, const char *text);
