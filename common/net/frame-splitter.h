/* libsoup holds a WebSocket message until all of it has come, however large it is. MQTT gives no
 * meaning to a message's bounds [MQTT-6.0.0-2], so this turns large and fragmented binary messages
 * into small whole ones, and passes every other frame on as it is. */
#pragma once

#include <glib.h>

/* The largest payload of a valid frame that comes out. */
#define RELAY_MAX_FRAME_SIZE G_MAXUINT16

typedef void (*RelayFrameOutput) (const guint8 *data, gsize length, gpointer user_data);

/* Starts as all zeros. */
typedef struct {
  guint8 header[14];
  gsize header_length; /* so far */
  guint64 remaining;   /* of the current frame's payload */
  gboolean splitting;  /* the current frame */
  gboolean in_message; /* a fragmented message has begun and not ended */
} RelayFrameSplitter;

void relay_frame_splitter_feed (RelayFrameSplitter *self, const guint8 *data, gsize length,
                                RelayFrameOutput output, gpointer user_data);
