/* What a sender says, as JSON for a broker or for Appwrite's REST API. */
#pragma once

#include <glib.h>

/* The strings are valid UTF-8, and NULL where they are left out. */
typedef struct {
  char *message_id;
  char *priority;
  char *data; /* the text of a JSON object, which is passed on as it is */
  char *title;
  char *body;
  char *image;
  char *icon;
  char *color;
  char *sound;
  char *tag;
  char *channel_id;
  char *action;
  char *badge; /* a decimal number */
  gboolean content_available;
  gboolean critical;
} PublisherEnvelope;

/* Lists of ids, each of which may be NULL. */
typedef struct {
  GStrv users;
  GStrv topics;
  GStrv targets;
} PublisherAudience;

/* Twenty random hexadecimal digits, which are fit for a messageId and for a client id. */
char *publisher_make_id (void);

/* The payload that devices receive. It gets a new messageId unless it has one. */
char *publisher_envelope_to_payload (const PublisherEnvelope *self);

/* The body for POST /messaging/messages/push. */
char *publisher_envelope_to_request (const PublisherEnvelope *self,
                                     const PublisherAudience *audience);

void publisher_envelope_clear (PublisherEnvelope *self);
void publisher_audience_clear (PublisherAudience *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PublisherEnvelope, publisher_envelope_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PublisherAudience, publisher_audience_clear)
