/* What the notifier's tests share: a private bus, a clock that they move, and a store with two
 * apps. */
#pragma once

#include "core/ports/desktop.h"
#include "store/open.h"
#include "tests/support/fake-clock.h"

#include <gio/gio.h>

#define SHOP "org.example.Shop"
#define MAIL "org.example.Mail/work"
#define SECOND G_TIME_SPAN_SECOND

typedef struct {
  FakeClock *time;
  RelayStore *store;
  GDBusConnection *bus;
  gint64 inbox; /* SHOP's */
} Rig;

/* g_test_run() with a session bus and temporary XDG folders. GLib 2.74's own option for those
 * leaks. */
int rig_run_tests (void);

void rig_init (Rig *rig);
void rig_clear (Rig *rig);

/* Fires the timers that are due, or else waits for the main context to do something. */
void rig_turn (Rig *rig);
#define RUN_UNTIL(rig, condition) \
  while (!(condition))            \
  rig_turn (rig)

/* A message on the topic "news" whose payload is {"notification": {`members`}}, with ' for ". */
typedef struct {
  RelayMessage message;
  RelayArrival arrival;
  RelayTopicOptions options; /* notify and opened */
} RigMessage;

void rig_message_init (RigMessage *self, Rig *rig, const char *members);
void rig_message_clear (RigMessage *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RigMessage, rig_message_clear)

gint64 rig_query (Rig *rig, const char *sql);
void rig_fail_writes (Rig *rig, gboolean failing);
