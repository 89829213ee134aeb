/* The part of the store that remembers the server's state. Every call belongs inside a
 * transaction, whose commit reports any failure. */
#pragma once

#include "core/ports/store.h"

/* Borrowed strings. */
typedef struct {
  const char *owner;   /* a digest of the endpoint, project and user */
  const char *session; /* a digest of the session and provider that the target was made for */
  const char *id;      /* empty while there is none */
} RelayTargetRecord;

/* The values are stored on disk. */
typedef enum {
  RELAY_ROW_UNCERTAIN = 0, /* a request has been sent or is due, so the server may have the row */
  RELAY_ROW_MADE = 1,
  RELAY_ROW_FORBIDDEN = 2, /* an earlier row may still be there */
  RELAY_ROW_NO_TOPIC = 3,
  RELAY_ROW_KEPT = 4, /* made, for a join that ran out of time */
} RelayRowState;

typedef void (*RelayTargetVisitor) (const RelayTargetRecord *record, gpointer user_data);
typedef void (*RelayRowVisitor) (const char *target, const char *topic, RelayRowState state,
                                 gpointer user_data);

void relay_store_load_target (RelayStore *self, const char *app, RelayTargetVisitor visit,
                              gpointer user_data);
/* A new owner removes the app's rows. NULL removes the target too. */
void relay_store_save_target (RelayStore *self, const char *app, const RelayTargetRecord *record);

void relay_store_load_rows (RelayStore *self, const char *app, RelayRowVisitor visit,
                            gpointer user_data);
void relay_store_save_row (RelayStore *self, const char *app, const char *target, const char *topic,
                           RelayRowState state);
void relay_store_remove_row (RelayStore *self, const char *app, const char *target,
                             const char *topic);

/* The client id under which the app's present inbox last received. It is empty if it never has. */
char *relay_store_get_client_id (RelayStore *self, const char *app);
void relay_store_set_client_id (RelayStore *self, const char *app, const char *client_id);

/* When SUBSCRIBEs were sent for `user`, which is a digest. Adding one removes every user's that are
 * more than `window` away from it. Loading gives the newest first, and returns how many. */
void relay_store_add_subscribe_date (RelayStore *self, const char *user, gint64 date,
                                     gint64 window);
gsize relay_store_load_subscribe_dates (RelayStore *self, const char *user, gint64 *dates,
                                        gsize room);
