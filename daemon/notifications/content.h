/* What a notification says. */
#pragma once

#include "core/ports/message.h"

#include <gio/gdesktopappinfo.h>

#define RELAY_MAX_NOTIFICATION_TEXT_LENGTH 1000 /* characters */

/* The id of the button that opens the settings window from the keyring's alert. */
#define RELAY_SETTINGS_BUTTON "settings"

/* All of it is plain text. */
typedef struct {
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

/* `info` is the app's desktop file, or NULL. `fallback_title` may be NULL. */
RelayContent *relay_content_new_for_message (const char *app, GDesktopAppInfo *info,
                                             const RelayMessage *message,
                                             const char *fallback_title, gboolean report_opened);
RelayContent *relay_content_new_for_summary (const char *app, GDesktopAppInfo *info, guint64 count);
RelayContent *relay_content_new_for_sign_in (const char *app, GDesktopAppInfo *info);
RelayContent *relay_content_new_for_keyring (const char *app, GDesktopAppInfo *info);

/* The count is atomic. */
RelayContent *relay_content_ref (RelayContent *self);
void relay_content_unref (RelayContent *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayContent, relay_content_unref)
