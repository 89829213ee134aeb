/* A notification made ready for posting: its words, its buttons and its image. */
#pragma once

#include "notifications/content.h"
#include "notifications/tray.h"

/* After this many runs have ended while preparing a notification, it loses its image, and after the
 * second number it is given up. So no stored notification can keep the daemon from starting. */
#define RELAY_CRASHES_BEFORE_NO_IMAGE 1
#define RELAY_CRASHES_BEFORE_GIVING_UP 2

typedef struct RelayDraft RelayDraft;

/* `info` is the app's desktop file, or NULL. Returns NULL if the notification cannot be read, or is
 * given up. It belongs outside any transaction. */
RelayDraft *relay_draft_new (const RelayNotifierContext *context, const char *app,
                             GDesktopAppInfo *info, const RelayNotification *notification,
                             gboolean quiet);
void relay_draft_free (RelayDraft *self);

/* NULL while the image is awaited. A reconcile is queued when that ends. */
RelayContent *relay_draft_get_content (const RelayDraft *self);
