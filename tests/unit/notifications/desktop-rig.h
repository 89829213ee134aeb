/* The whole desktop on a private bus, with a notification server and in the place of the core. */
#pragma once

#include "notifications/notifier.h"
#include "notifier-rig.h"

typedef struct {
  Rig rig;
  RelayDesktop *desktop;
  GString *entries; /* the payloads and replies that were added to inboxes */
  guint64 last_entry;
  guint status_changes;
  guint unlock_requests;

  /* A server that never reports a notification closed. */
  GDBusConnection *server;
  guint object;
  const char *name; /* (nullable): as GetServerInformation gives it */
  GString *shown;   /* the bodies */
  guint32 last_id;
  guint closed;
  guint refused;
  gboolean refusing;
  gboolean holding;
  GDBusMethodInvocation *held;
} Fixture;

void answer_notify (Fixture *f, GDBusMethodInvocation *call);
void start_server (Fixture *f);
void stop_server (Fixture *f);
void report (Fixture *f, const char *signal, guint32 id, const char *text);
void report_closed (Fixture *f, guint32 id, guint32 reason);
void click (Fixture *f, guint32 id);
void start_desktop (Fixture *f);
void set_up (Fixture *f, gconstpointer data);
void settle (Fixture *f);
void tear_down (Fixture *f, gconstpointer data);
void add (Fixture *f, const char *app, const char *members);
void add_and_hold (Fixture *f, const char *members);
/* Returns how long the desktop means to wait. */
GTimeSpan wait_for_pause (Fixture *f);
