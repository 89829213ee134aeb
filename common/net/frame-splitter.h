/* libsoup holds a WebSocket message until all of it has come, however large it is, and each small
 * one costs it a signal and two log lines. MQTT gives no meaning to a message's bounds
 * [MQTT-6.0.0-2], so this turns the binary payload of each input into whole messages of its own,
 * and passes every other frame on as it is. */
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
  gboolean is_binary;  /* the current frame is valid, and its payload is taken */
  gboolean in_message; /* a fragmented message has begun and not ended */
} RelayFrameSplitter;

void relay_frame_splitter_feed (RelayFrameSplitter *self, const guint8 *data, gsize length,
                                RelayFrameOutput output, gpointer user_data);
