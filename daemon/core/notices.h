/* The part of the store that holds notices: notifications that are still to be shown or clicked. */
#pragma once

#include "core/message.h"

typedef struct RelayStore RelayStore;

/* The tag of the notice that asks the person to sign in again. No message can have it, as it is not
 * UTF-8. */
#define RELAY_SIGN_IN_TAG "\xffsign-in"

typedef struct {
  const RelayMessage *message; /* NULL for the sign-in notice */
  const char *tag;             /* (nullable) */
  const char *fallback_title;  /* (nullable): the subscription's `title` */
  gboolean report_opened;      /* the subscription's `opened` */
  gboolean critical;
  gint64 created; /* µs since 1970 */
} RelayNotice;

/* Both are for use inside a transaction, whose commit reports any failure. */
void relay_store_add_notice (RelayStore *self, gint64 inbox, const RelayNotice *notice);
void relay_store_remove_notices (RelayStore *self, const char *app, const char *tag);
