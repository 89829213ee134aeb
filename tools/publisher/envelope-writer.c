/* Writes envelopes. */
#include "tools/publisher/envelope-writer.h"

#include "util/json-writer.h"

#include <openssl/rand.h>

#define ID_BYTES 10

char *
publisher_make_id (void)
{
  guint8 bytes[ID_BYTES];
  GString *id = g_string_new (NULL);

  if (RAND_bytes (bytes, sizeof bytes) != 1)
    g_error ("OpenSSL has no random numbers");
  for (gsize i = 0; i < sizeof bytes; i++)
    g_string_append_printf (id, "%02x", bytes[i]);
  return g_string_free (id, FALSE);
}

static void
add_string (JsonObject *object, const char *name, const char *text)
{
  if (text != NULL)
    json_object_set_string_member (object, name, text);
}

static void
add_strings (JsonObject *object, const char *name, GStrv list)
{
  JsonArray *array;

  if (list == NULL)
    return;
  array = json_array_new ();
  for (; *list != NULL; list++)
    json_array_add_string_element (array, *list);
  json_object_set_array_member (object, name, array);
}

static void
add_notification (JsonObject *object, const PublisherEnvelope *self)
{
  add_string (object, "title", self->title);
  add_string (object, "body", self->body);
  add_string (object, "image", self->image);
  add_string (object, "icon", self->icon);
  add_string (object, "color", self->color);
  add_string (object, "sound", self->sound);
  add_string (object, "tag", self->tag);
  add_string (object, "channelId", self->channel_id);
  add_string (object, "action", self->action);
  if (self->badge != NULL)
    json_object_set_int_member (object, "badge", g_ascii_strtoll (self->badge, NULL, 10));
  if (self->content_available)
    json_object_set_boolean_member (object, "contentAvailable", TRUE);
  if (self->critical)
    json_object_set_boolean_member (object, "critical", TRUE);
}

static JsonObject *
start_message (const PublisherEnvelope *self, const char *default_id)
{
  JsonObject *message = json_object_new ();

  add_string (message, "messageId", self->message_id != NULL ? self->message_id : default_id);
  add_string (message, "priority", self->priority != NULL ? self->priority : "high");
  /* Keeps its place in the order; the writer fills in the text, so that no number changes. */
  if (self->data != NULL)
    json_object_set_null_member (message, "data");
  return message;
}

char *
publisher_envelope_to_payload (const PublisherEnvelope *self)
{
  g_autofree char *id = publisher_make_id ();
  g_autoptr (JsonObject) message = start_message (self, id);
  g_autoptr (JsonObject) notification = json_object_new ();

  add_notification (notification, self);
  if (json_object_get_size (notification) > 0)
    json_object_set_object_member (message, "notification", g_steal_pointer (&notification));
  return relay_json_write_full (message, RELAY_JSON_UTF8, "data", self->data);
}

char *
publisher_envelope_to_request (const PublisherEnvelope *self, const PublisherAudience *audience)
{
  g_autoptr (JsonObject) message = start_message (self, "unique()");

  add_notification (message, self);
  add_strings (message, "users", audience->users);
  add_strings (message, "topics", audience->topics);
  add_strings (message, "targets", audience->targets);
  return relay_json_write_full (message, RELAY_JSON_UTF8, "data", self->data);
}

void
publisher_envelope_clear (PublisherEnvelope *self)
{
  char *strings[] = {self->message_id, self->priority, self->data,  self->title, self->body,
                     self->image,      self->icon,     self->color, self->sound, self->tag,
                     self->channel_id, self->action,   self->badge};

  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    g_free (strings[i]);
  *self = (PublisherEnvelope){0};
}

void
publisher_audience_clear (PublisherAudience *self)
{
  g_clear_pointer (&self->users, g_strfreev);
  g_clear_pointer (&self->topics, g_strfreev);
  g_clear_pointer (&self->targets, g_strfreev);
}
