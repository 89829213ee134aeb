/* One app's policy, with the test in the place of the core and of the notification server. */
#pragma once

#include "notifications/app-policy.h"
#include "notifier-rig.h"

typedef struct {
  Rig rig;
  RelayNotifierContext context;
  RelayAppPolicy *app;
  RelayQueue *queue;
  RelayTray *tray;
  RelayContent *content; /* of the last post */
  const char *topic;
  const char *id;
  guint32 last_id;
  gint64 wake_at;
  GString *log;
} Fixture;

void set_up (Fixture *f, gconstpointer data);
void tear_down (Fixture *f, gconstpointer data);
/* One batch. Returns whether it was stored. */
gboolean add (Fixture *f, guint count, const char *members);
void save (Fixture *f);
/* Logs the body of what is offered. */
RelayNotification *take (Fixture *f);
void accept_post (Fixture *f, RelayNotification *posted);
void fail_post (Fixture *f, const char *name);
void refuse_post (Fixture *f);
/* The person dismisses everything. Returns for how many messages that stood. */
guint64 dismiss_all (Fixture *f);
void withdraw (Fixture *f, RelayMatchField field, const char *text);
/* Accepts all that is offered now, and returns the bodies. */
const char *show_all (Fixture *f);
