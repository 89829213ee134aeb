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
  gint64 shared;             /* set by relay_store_share_message(), otherwise 0 */
} RelayMessage;

/* What the user did with a message's notification. All empty for a message that only arrived. */
typedef struct {
  gboolean opened;
  const char *action; /* (nullable): the id of the button that was pressed */
  const char *reply;  /* (nullable): the text that was typed */
} RelayInteraction;
