/* The real core, MQTT session and store, among fakes that run in virtual time. */
#pragma once

#include "broker-model.h"
#include "core/relay.h"

typedef struct {
  RelaySecretStore port;
  GHashTable *secrets; /* key → secret */
  gboolean locked;
} FakeSecretStore;

typedef struct {
  RelayDesktop desktop; /* first, so that its calls find the rig */
  FakeClock *clock;
  Model model;
  FakeSecretStore secrets;
  RelayStore *store;
  Relay *relay;
  gboolean focused;
  gboolean may_forget_subscribes; /* at a restart, as the disk was full or the clock has jumped */
  GHashTable *counts;             /* "what app" → how often */
} Rig;

/* A Subscribe or Receive. */
typedef struct Call Call;
struct Call {
  Rig *rig;
  const char *app;
  gint64 deadline;
  gboolean answered;
  GError *error;
  GStrv topics;
  GArray *pushes;                 /* the numbers of those received, as guint */
  GArray *ids;                    /* of their entries, as guint64 */
  void (*on_answer) (Call *call); /* (nullable) */
  gpointer user_data;
};

Rig *rig_new (guint32 seed);
void rig_free (Rig *self);

void rig_restart (Rig *self);
void rig_set_disk_full (Rig *self, gboolean full);
void rig_set_keyring_locked (Rig *self, gboolean locked);

/* How often the app was the subject of "offer", "wake", "expiring", "available", "subscriptions",
 * "status" or "ended", or of "raise" or "lower" for the sign-in alert, with "-keyring" or "-disk"
 * for the others. */
guint rig_count (Rig *self, const char *what, const char *app);

/* `options` (nullable) need give neither URL, project nor credential. */
gboolean rig_sign_in (Rig *self, const char *app, const Ticket *ticket,
                      const RelaySignInOptions *options, GError **error);

/* Each aborts the run if its call is answered twice, or late. */
void call_subscribe (Call *self, const char *const *topics, const RelaySubscribeOptions *options);
void call_receive (Call *self, const RelayReadOptions *options);
void call_clear (Call *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Call, call_clear)
