/* A transport with a server on loopback that the test plays byte by byte. Each call runs the main
 * loop until it is done. */
#pragma once

#include "make-certificate.h"
#include "net/connector.h"

#define RUN_UNTIL(condition) \
  while (!(condition))       \
  g_main_context_iteration (NULL, TRUE)

#define MIB ((gsize) 1024 * 1024)

/* The first byte of a WebSocket frame. */
enum {
  FRAME_CONTINUATION = 0x00,
  FRAME_FIRST_BINARY = 0x02,
  FRAME_LAST = 0x80,
  FRAME_TEXT = 0x81,
  FRAME_BINARY = 0x82,
  FRAME_CLOSE = 0x88,
  FRAME_PING = 0x89,
  FRAME_PONG = 0x8A,
};

typedef enum {
  RIG_EVENT_NONE,
  RIG_EVENT_OPENED,
  RIG_EVENT_RECEIVED,
  RIG_EVENT_LOST,
} RigEvent;

typedef struct {
  const char *scheme;
  Certificate *certificate; /* for 127.0.0.1; the server's, and the connector's ca-file */
  GSocketListener *listener;
  guint16 port;
  GSocketConnection *accepted;
  GIOStream *peer; /* the server's end */

  RelayConnector *connector;
  RelayTransport *transport; /* NULL once closed */
  RigEvent close_in;
  gboolean opened;
  GByteArray *received;
  char *reason;
} Rig;

Rig *rig_new (const char *scheme);
void rig_free (Rig *self);
void rig_trust (Rig *self, const char *ca_file);
gboolean rig_is_websocket (Rig *self);

/* All the steps below, up to the `opened` event. */
Rig *rig_new_open (const char *scheme);

/* A NULL host is the server's address and port. */
void rig_dial (Rig *self, const char *host, const char *path);
void rig_accept (Rig *self);
gboolean rig_start_tls (Rig *self, Certificate *certificate);
char *rig_read_headers (Rig *self);
/* The answer that accepts a request, with `headers` in place of the subprotocol's. */
char *rig_build_answer (const char *request, const char *headers);
/* From an accepted connection to the `opened` event. */
void rig_open (Rig *self);

void rig_send (Rig *self, const void *data, gsize length);
void rig_close (Rig *self);
void rig_assert_lost (Rig *self, const char *words);

/* The server's side. Writing gives FALSE when the client has gone or lost its transport. */
gboolean rig_write (Rig *self, const void *data, gsize length);
gboolean rig_write_text (Rig *self, const char *text);
gboolean rig_write_frame (Rig *self, guint8 first_byte, const void *data, gsize length);
void rig_append_frame (GByteArray *output, guint8 first_byte, const void *data, gsize length);
/* Appends the payload, and returns the first byte. */
guint8 rig_read_frame (Rig *self, GByteArray *payload);
void rig_hang_up (Rig *self);
void rig_assert_end_of_stream (Rig *self);

/* The stream inside, whichever the scheme. */
gboolean rig_write_payload (Rig *self, const void *data, gsize length);
void rig_assert_payload (Rig *self, const void *data, gsize length);

/* Bytes in which any reordering shows. */
guint8 *rig_make_pattern (gsize length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)
