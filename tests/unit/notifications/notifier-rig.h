/* What the desktop's tests share: a clock that they move, and a store with two apps. */
#pragma once

#include "core/ports/notification-store.h"
#include "store/open.h"
#include "tests/support/fake-clock.h"

#define SHOP "org.example.Shop"
#define MAIL "org.example.Mail/work"
#define SECOND G_TIME_SPAN_SECOND

typedef struct {
  FakeClock *time;
  RelayStore *store;
} Rig;

/* g_test_run() with temporary XDG folders. GLib 2.74's own option for that leaks. */
int rig_run_tests (void);

void rig_init (Rig *rig);
void rig_clear (Rig *rig);

/* Fires the timers that are due, or else waits for the main context to do something. */
void rig_turn (Rig *rig);
#define RUN_UNTIL(rig, condition) \
  while (!(condition))            \
  rig_turn (rig)

/* Stores `count` notices as the core does, for the payload {"notification": {`members`}}. */
void rig_add (Rig *rig, const char *app, guint count, const char *members);
void rig_add_sign_in (Rig *rig, const char *app);
void rig_remove (Rig *rig, const char *app, const char *tag);
gint64 rig_query (Rig *rig, const char *sql);
void rig_fail_writes (Rig *rig, gboolean failing);
