/* What a payload says: its id, and the notification that it asks for. */
#pragma once

#include <glib.h>

/* Each string is valid UTF-8 and not empty, or NULL. */
typedef struct {
  char *message_id;
  char *title;
  char *body; /* the whole payload, where that is text but no envelope */
  char *tag;
  char *image;
  char *icon;
  char *sound;
  char *action; /* the category of its buttons */
  gboolean critical;
  gboolean has_badge;
  guint32 badge;
} AppwriteEnvelope;

/* Takes any bytes: what cannot be read is left out. */
void appwrite_envelope_parse (const guint8 *payload, gsize length, AppwriteEnvelope *envelope);
void appwrite_envelope_clear (AppwriteEnvelope *envelope);

/* Only the `message_id`, which is much quicker. */
char *appwrite_envelope_read_id (const guint8 *payload, gsize length);

/* Whether it has anything for a person to read. */
gboolean appwrite_envelope_is_visible (const AppwriteEnvelope *envelope);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AppwriteEnvelope, appwrite_envelope_clear)
