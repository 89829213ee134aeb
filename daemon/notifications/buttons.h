/* The buttons of a notification, and their keys at the notification server. */
#pragma once

#include <glib.h>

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
