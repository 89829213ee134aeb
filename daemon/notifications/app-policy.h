/* Everything about one app's notifications, and the decision whether a message gives one. */
#pragma once

#include "notifications/queue.h"

/* How many ordinary notifications of an app wait in full. Critical ones have as many places of
 * their own, and so have replacements of those that were never shown. */
#define RELAY_MAX_WAITING_NOTIFICATIONS 16

/* Written by app-policy.c alone; each part has its own calls. */
typedef struct {
  RelayAppSettings settings;
  RelayTray *tray;       /* (owned) */
  RelaySummary *summary; /* (owned) */
  RelayQueue *queue;     /* (owned) */
  GHashTable *focus;     /* (owned): the callers that show all of its messages themselves */
  GHashTable *visible;   /* (owned): caller → RelayMatch, of the messages that it shows */
} RelayAppPolicy;

RelayAppPolicy *relay_app_policy_new (const RelayNotifierContext *context, const char *app);
void relay_app_policy_free (RelayAppPolicy *self);

/* Inside the batch's transaction. `copy` belongs to the caller, who starts it as NULL and keeps it
 * for as long as `arrival->parsed` shows that the message is the same. */
void relay_app_policy_offer (RelayAppPolicy *self, gint64 inbox, const RelayTopicOptions *options,
                             RelayArrival *arrival, RelayMessage **copy);
/* For the kinds that ask something of the person. */
void relay_app_policy_add_alert (RelayAppPolicy *self, RelayNotificationKind kind);
void relay_app_policy_withdraw_alert (RelayAppPolicy *self, RelayNotificationKind kind);

/* Those that fit, or all for NULL. */
void relay_app_policy_withdraw (RelayAppPolicy *self, const RelayMatch *match);
/* Withdraws all, and leaves no room for a late press. */
void relay_app_policy_leave_account (RelayAppPolicy *self);

gboolean relay_app_policy_is_focused (const RelayAppPolicy *self);
/* Whether some caller has the focus, or has said what it shows. */
gboolean relay_app_policy_has_callers (const RelayAppPolicy *self);
void relay_app_policy_set_focused (RelayAppPolicy *self, const char *caller, gboolean focused);
/* Takes `match`, which may be NULL. */
void relay_app_policy_set_visible (RelayAppPolicy *self, const char *caller, RelayMatch *match);

gboolean relay_app_policy_is_dirty (const RelayAppPolicy *self);
/* Inside a transaction, whose outcome the second call gives. */
void relay_app_policy_write (RelayAppPolicy *self);
void relay_app_policy_end_write (RelayAppPolicy *self, gboolean stored);
