/* A message as it is stored and handed to apps. */
#pragma once

#include <glib.h>

typedef struct {
  const char *topic;
  const guint8 *payload;
  gsize payload_length;
  guint qos;
  gint64 received;           /* µs since 1970 */
  const char *content_type;  /* (nullable) */
  GVariant *user_properties; /* (nullable): a(ss) */
} RelayMessage;
