/* The data types of the wire (MQTT 1.5). */
#include "mqtt/wire.h"

#include <string.h>

#define MAX_VARINT_LENGTH 4
#define VARINT_MORE 0x80U
#define VARINT_DIGIT 0x7FU

void
mqtt_reader_fail (MqttReader *self, MqttError code, const char *format, ...)
{
  va_list arguments;

  self->at = self->end;
  if (self->error != NULL)
    return;

  va_start (arguments, format);
  self->error = g_error_new_valist (MQTT_ERROR, (int) code, format, arguments);
  va_end (arguments);
}

static guint8 *
take (MqttReader *self, gsize length)
{
  if (self->error != NULL || mqtt_reader_get_left (self) < length) {
    mqtt_reader_fail (self, MQTT_ERROR_TRUNCATED, "a field is cut off");
    return NULL;
  }
  self->at += length;
  return self->at - length;
}

guint32
mqtt_read_integer (MqttReader *self, gsize width)
{
  const guint8 *bytes = take (self, width);
  guint32 value = 0;

  for (gsize i = 0; bytes != NULL && i < width; i++)
    value = value << 8 | bytes[i];
  return value;
}

int
mqtt_varint_parse (const guint8 *data, gsize length, guint32 *value)
{
  *value = 0;
  for (int i = 0; i < MAX_VARINT_LENGTH; i++) {
    if ((gsize) i == length)
      return 0;
    *value |= (data[i] & VARINT_DIGIT) << (7 * i);
    if ((data[i] & VARINT_MORE) == 0)
      return i > 0 && data[i] == 0 ? -1 : i + 1; /* [MQTT-1.5.5-1]: the fewest bytes */
  }
  return -1;
}

guint32
mqtt_read_varint (MqttReader *self)
{
  guint32 value;
  int size = mqtt_varint_parse (self->at, mqtt_reader_get_left (self), &value);

  if (size > 0) {
    self->at += size;
    return value;
  }
  if (size == 0)
    mqtt_reader_fail (self, MQTT_ERROR_TRUNCATED, "a variable byte integer is cut off");
  else
    mqtt_reader_fail (self, MQTT_ERROR_BAD_INTEGER, "a variable byte integer is over-long");
  return 0;
}

const char *
mqtt_read_binary (MqttReader *self, gsize *length)
{
  guint8 *prefix = self->at;
  gsize declared = mqtt_read_integer (self, 2);
  const guint8 *bytes = take (self, declared);

  *length = 0;
  if (bytes == NULL)
    return "";

  memmove (prefix, bytes, declared);
  prefix[declared] = '\0';
  *length = declared;
  return (const char *) prefix;
}

const char *
mqtt_read_string (MqttReader *self)
{
  gsize length;
  const char *text = mqtt_read_binary (self, &length);

  /* This refuses surrogates [MQTT-1.5.4-1] and U+0000 [MQTT-1.5.4-2] too. */
  if (g_utf8_validate_len (text, length, NULL))
    return text;

  mqtt_reader_fail (self, MQTT_ERROR_BAD_UTF8, "a string is not valid UTF-8");
  return "";
}

const guint8 *
mqtt_read_rest (MqttReader *self, gsize *length)
{
  *length = mqtt_reader_get_left (self);
  self->at = self->end;
  return self->end - *length;
}

void
mqtt_write_bytes (MqttWriter *self, gconstpointer data, gsize length)
{
  if (self->data != NULL && length > 0)
    memcpy (self->data + self->length, data, length);
  self->length += length;
}

void
mqtt_write_integer (MqttWriter *self, guint32 value, gsize width)
{
  for (gsize i = 0; self->data != NULL && i < width; i++)
    self->data[self->length + i] = (guint8) (value >> (8 * (width - 1 - i)));
  self->length += width;
}

void
mqtt_write_varint (MqttWriter *self, gsize value)
{
  if (value > MQTT_MAX_VARINT)
    self->overflowed = TRUE;

  for (; value > VARINT_DIGIT; value >>= 7)
    mqtt_write_integer (self, (value & VARINT_DIGIT) | VARINT_MORE, 1);
  mqtt_write_integer (self, (guint32) value, 1);
}

void
mqtt_write_binary (MqttWriter *self, gconstpointer data, gsize length)
{
  if (length > G_MAXUINT16)
    self->overflowed = TRUE;

  mqtt_write_integer (self, (guint32) length, 2);
  mqtt_write_bytes (self, data, length);
}

void
mqtt_write_string (MqttWriter *self, const char *text)
{
  mqtt_write_binary (self, text, strlen (text));
}
