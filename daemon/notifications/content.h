/* What a notification says. */
#pragma once

#include "core/ports/notification-store.h"
#include "notifications/context.h"
#include "util/desktop-file.h"

#define RELAY_MAX_BUTTONS 3
#define RELAY_MAX_BUTTON_CATEGORIES 32
#define RELAY_MAX_BUTTON_TEXT_LENGTH 64 /* characters */

#define RELAY_CLICK_KEY "default"
#define RELAY_REPLY_KEY "inline-reply"

/* Borrowed strings, none of them NULL. */
typedef struct {
  const char *id;
  const char *label;
  gboolean present;
  gboolean reply;
  const char *placeholder;
} RelayButton;

/* Returns a RELAY_BUTTONS_TYPE that is not floating, or NULL for no buttons. The calls below take
 * either. */
GVariant *relay_buttons_new (const RelayButton *buttons, gsize count);

/* Returns FALSE past the last one. */
gboolean relay_buttons_get (GVariant *buttons, gsize index, RelayButton *button);
/* RELAY_REPLY_KEY finds the one that asks for a reply. */
gboolean relay_buttons_find (GVariant *buttons, const char *key, RelayButton *button);
gboolean relay_buttons_have_reply (GVariant *buttons);

/* Servers give some keys a meaning, such as `default` and `settings`, so it is not the bare id. */
char *relay_button_dup_key (const RelayButton *button);

#define RELAY_MAX_NOTIFICATION_TEXT_LENGTH 1000 /* characters */

/* The key of the notice whose click asks the keyring again. */
#define RELAY_KEYRING_NOTICE "keyring"

/* All of it is plain text. */
typedef struct {
  char *app; /* (nullable): whose permission it needs; NULL for the daemon's own */
  char *desktop_id;
  char *app_name;
  char *summary;
  char *body;              /* (nullable) */
  char *icon;              /* (nullable) */
  char *sound;             /* (nullable) */
  char *image_url;         /* (nullable) */
  char *category;          /* (nullable): picks the buttons */
  const char *click_label; /* (nullable): NULL if a click would do nothing */
  gboolean critical;

  /* For whoever made it to fill in, before it is shared. */
  GVariant *buttons; /* (owned) (nullable) */
  char *image_path;  /* (owned) (nullable) */
  gboolean quiet;    /* it is no news, so it should neither pop up nor sound */
} RelayContent;

/* `file` is the app's desktop file, or NULL. `fallback_title` may be NULL. */
RelayContent *relay_content_new_for_message (const char *app, const RelayDesktopFile *file,
                                             const RelayMessage *message,
                                             const char *fallback_title, gboolean report_opened);
/* A click opens the settings window, but for the keyring's notice, which has a button for that. */
RelayContent *relay_content_new_for_notice (const char *key, const char *summary, const char *body);
/* Its button, the only one of a notice without `present`, signs the app out. `name` may be empty.
 */
RelayContent *relay_content_new_for_cannot_start (const char *app, const char *name);

/* The count is atomic. */
RelayContent *relay_content_ref (RelayContent *self);
void relay_content_unref (RelayContent *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayContent, relay_content_unref)

/* After this many runs have ended while preparing a notification, it loses its image, and after the
 * second number it is given up. So no stored notification can keep the daemon from starting. */
#define RELAY_CRASHES_BEFORE_NO_IMAGE 1
#define RELAY_CRASHES_BEFORE_GIVING_UP 2

/* A notification that is being made ready for posting: its words, its buttons and its image. */
typedef struct RelayDraft RelayDraft;

/* `title` is for a summary, and may be NULL. Returns NULL if the notification cannot be read, or is
 * given up. It belongs outside any transaction. */
RelayDraft *relay_draft_new (const RelayNotifierContext *context, const char *app,
                             const RelayDesktopFile *file, const RelayNotificationRecord *record,
                             const char *title, gboolean inherited, gboolean quiet);
RelayDraft *relay_draft_new_with_content (RelayContent *content, gboolean quiet);
void relay_draft_free (RelayDraft *self);

/* NULL while the image is awaited. A reconcile is queued when that ends. */
RelayContent *relay_draft_get_content (const RelayDraft *self);
