/* Copies a message into a GRcBox. */
#include "notifications/message-copy.h"

RelayMessage *
relay_message_copy_new (const RelayMessage *message)
{
  RelayMessage *copy = g_rc_box_new (RelayMessage);

  *copy = *message;
  copy->topic = g_strdup (message->topic);
  copy->payload = g_memdup2 (message->payload, message->payload_length);
  copy->content_type = g_strdup (message->content_type);
  if (copy->user_properties != NULL)
    g_variant_ref (copy->user_properties);
  return copy;
}

RelayMessage *
relay_message_copy_ref (RelayMessage *copy)
{
  return g_rc_box_acquire (copy);
}

static void
clear_copy (gpointer data)
{
  RelayMessage *copy = data;

  g_free ((gpointer) copy->topic);
  g_free ((gpointer) copy->payload);
  g_free ((gpointer) copy->content_type);
  g_clear_pointer (&copy->user_properties, g_variant_unref);
}

void
relay_message_copy_unref (RelayMessage *copy)
{
  g_rc_box_release_full (copy, clear_copy);
}
