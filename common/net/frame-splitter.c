/* Reads frame headers (RFC 6455, 5.2). Refusing a bad frame is left to libsoup. */
#include "net/frame-splitter.h"

#define FINAL 0x80
#define CONTINUATION 0x00
#define TEXT 0x01
#define BINARY 0x02
#define MASKED 0x80
#define LENGTH_IN_2_BYTES 126
#define LENGTH_IN_8_BYTES 127

static gsize
count_length_bytes (const guint8 *header)
{
  guint8 code = header[1] & ~MASKED;

  if (code == LENGTH_IN_8_BYTES)
    return 8;
  return code == LENGTH_IN_2_BYTES ? 2 : 0;
}

static gboolean
has_whole_header (const RelayFrameSplitter *self)
{
  return self->header_length >= 2 && self->header_length == 2 + count_length_bytes (self->header) +
                                                                (self->header[1] & MASKED ? 4 : 0);
}

static guint64
read_length (const guint8 *header)
{
  gsize count = count_length_bytes (header);
  guint64 length = count == 0 ? header[1] & ~MASKED : 0;

  for (gsize i = 0; i < count; i++)
    length = length << 8 | header[2 + i];
  return length;
}

/* Empties `payload`. */
static void
write_message (GByteArray *payload, RelayFrameOutput output, gpointer user_data)
{
  guint length = payload->len;

  if (length == 0)
    return;
  if (length < LENGTH_IN_2_BYTES)
    output ((const guint8[]){FINAL | BINARY, length}, 2, user_data);
  else
    output ((const guint8[]){FINAL | BINARY, LENGTH_IN_2_BYTES, length >> 8, length & 0xFF}, 4,
            user_data);
  output (payload->data, length, user_data);
  g_byte_array_set_size (payload, 0);
}

static void
begin_frame (RelayFrameSplitter *self, GByteArray *payload, RelayFrameOutput output,
             gpointer user_data)
{
  /* With the reserved bits, so that a frame that has one is of no known type. */
  guint8 type = self->header[0] & ~FINAL;
  gboolean final = (self->header[0] & FINAL) != 0;
  gboolean is_next = type == (self->in_message ? CONTINUATION : BINARY);

  self->remaining = read_length (self->header);
  self->is_binary = is_next && !(self->header[1] & MASKED);
  if (self->is_binary) {
    self->in_message = !final;
    return;
  }

  write_message (payload, output, user_data);
  if (type == TEXT) /* refused at its start, as it might never end */
    output ((const guint8[]){FINAL | TEXT, 0}, 2, user_data);
  else if (type == BINARY && self->in_message) /* as out of place for libsoup as it is here */
    output ((const guint8[]){FINAL | CONTINUATION, 0}, 2, user_data);
  else
    output (self->header, self->header_length, user_data);
}

void
relay_frame_splitter_feed (RelayFrameSplitter *self, const guint8 *data, gsize length,
                           RelayFrameOutput output, gpointer user_data)
{
  g_autoptr (GByteArray) payload = g_byte_array_sized_new (MIN (length, RELAY_MAX_FRAME_SIZE));
  const guint8 *end = data + length;

  while (data < end) {
    gsize count =
        MIN (self->remaining, MIN ((gsize) (end - data), RELAY_MAX_FRAME_SIZE - payload->len));

    if (self->remaining == 0) {
      self->header[self->header_length++] = *data++;
      if (has_whole_header (self)) {
        begin_frame (self, payload, output, user_data);
        self->header_length = 0;
      }
      continue;
    }

    if (self->is_binary)
      g_byte_array_append (payload, data, (guint) count);
    else
      output (data, count, user_data);
    if (payload->len == RELAY_MAX_FRAME_SIZE)
      write_message (payload, output, user_data);
    data += count;
    self->remaining -= count;
  }
  write_message (payload, output, user_data);
}
