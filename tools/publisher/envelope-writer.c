/* Writes envelopes. Not with json-glib, which would change the numbers in `data`, and in version
 * 1.6 leaves U+001F unescaped. */
#include "tools/publisher/envelope-writer.h"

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

void
publisher_append_json_string (GString *json, const char *text)
{
  g_string_append_c (json, '"');
  for (const char *at = text; *at != '\0'; at++) {
    if (*at == '"' || *at == '\\')
      g_string_append_printf (json, "\\%c", *at);
    else if (g_ascii_iscntrl (*at))
      g_string_append_printf (json, "\\u%04x", *at);
    else
      g_string_append_c (json, *at);
  }
  g_string_append_c (json, '"');
}

/* `members` is what stands between an object's braces. */
static void
add_json (GString *members, const char *name, const char *json)
{
  if (json != NULL)
    g_string_append_printf (members, "%s\"%s\":%s", members->len > 0 ? "," : "", name, json);
}

static void
add_string (GString *members, const char *name, const char *text)
{
  if (text == NULL)
    return;
  add_json (members, name, "");
  publisher_append_json_string (members, text);
}

static void
add_strings (GString *members, const char *name, GStrv list)
{
  if (list == NULL)
    return;
  add_json (members, name, "[");
  for (gsize i = 0; list[i] != NULL; i++)
    publisher_append_json_string (g_string_append (members, i > 0 ? "," : ""), list[i]);
  g_string_append_c (members, ']');
}

static void
add_notification (GString *members, const PublisherEnvelope *self)
{
  add_string (members, "title", self->title);
  add_string (members, "body", self->body);
  add_string (members, "image", self->image);
  add_string (members, "icon", self->icon);
  add_string (members, "color", self->color);
  add_string (members, "sound", self->sound);
  add_string (members, "tag", self->tag);
  add_string (members, "channelId", self->channel_id);
  add_string (members, "action", self->action);
  add_json (members, "badge", self->badge);
  add_json (members, "contentAvailable", self->content_available ? "true" : NULL);
  add_json (members, "critical", self->critical ? "true" : NULL);
}

static GString *
start_message (const PublisherEnvelope *self, const char *default_id)
{
  GString *members = g_string_new (NULL);

  add_string (members, "messageId", self->message_id != NULL ? self->message_id : default_id);
  add_string (members, "priority", self->priority != NULL ? self->priority : "high");
  add_json (members, "data", self->data);
  return members;
}

static char *
enclose (const GString *members)
{
  return g_strconcat ("{", members->str, "}", NULL);
}

char *
publisher_envelope_to_payload (const PublisherEnvelope *self)
{
  g_autofree char *id = publisher_make_id ();
  g_autoptr (GString) members = start_message (self, id);
  g_autoptr (GString) notification = g_string_new (NULL);

  add_notification (notification, self);
  if (notification->len > 0) {
    g_autofree char *object = enclose (notification);

    add_json (members, "notification", object);
  }
  return enclose (members);
}

char *
publisher_envelope_to_request (const PublisherEnvelope *self, const PublisherAudience *audience)
{
  g_autoptr (GString) members = start_message (self, "unique()");

  add_notification (members, self);
  add_strings (members, "users", audience->users);
  add_strings (members, "topics", audience->topics);
  add_strings (members, "targets", audience->targets);
  return enclose (members);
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
