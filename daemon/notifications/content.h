/* What a notification says. */
#pragma once

#include "core/ports/notification-store.h"

#define RELAY_MAX_NOTIFICATION_TEXT_LENGTH 1000 /* characters */

/* All of it is plain text. */
typedef struct {
  char *desktop_id;
  char *app_name;
  char *summary;
  char *body;       /* (nullable) */
  char *icon;       /* (nullable) */
  char *sound;      /* (nullable) */
  char *image_url;  /* (nullable) */
  char *image_path; /* (nullable): once it is fetched */
  gboolean critical;
} RelayContent;

RelayContent *relay_content_new_for_message (const char *app, const RelayMessage *message,
                                             const char *fallback_title);
RelayContent *relay_content_new_for_sign_in (const char *app);
RelayContent *relay_content_new_for_fold (const char *app, guint64 count);

/* The count is atomic, and what is shared is no longer changed. */
RelayContent *relay_content_ref (RelayContent *self);
void relay_content_unref (RelayContent *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayContent, relay_content_unref)
