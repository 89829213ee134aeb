/* Who is calling: each sender's sandbox, as the bus and the kernel tell it, and when it leaves. */
#pragma once

#include <gio/gio.h>

typedef struct {
  char *app_id;      /* (owned): NULL for a process that is certainly in no Flatpak */
  char *data_folder; /* (owned) (nullable) */
  gboolean lacks_network;
} RelaySandbox;

/* Fails on any doubt. The caller must make sure afterwards that `pid` still meant the same
 * process. */
gboolean relay_flatpak_identify (guint32 pid, RelaySandbox *sandbox, GError **error);
void relay_sandbox_clear (RelaySandbox *sandbox);
gboolean relay_sandbox_may_act_for (const RelaySandbox *sandbox, const char *app);

/* Returns the path of an empty file with a random name in an app's data folder, which it makes if
 * there is none, or NULL. Unlike the folder's inode, that file survives a backup and its restore,
 * and a reinstalled app cannot come by it. Takes NULL. */
char *relay_flatpak_mark_data_folder (const char *folder);

/* FALSE also for a folder that is only out of reach, as on a disk that is not mounted. */
gboolean relay_flatpak_data_was_deleted (const char *marker);

typedef struct RelayCallers RelayCallers;

/* `sandbox` lasts until the caller leaves. It means nothing beside an `error`, which is
 * PUSH_RELAY_ERROR_ACCESS_DENIED. */
typedef void (*RelayCallerIdentified) (const RelaySandbox *sandbox, const GError *error,
                                       gpointer data);
typedef void (*RelayCallerLeft) (const char *sender, gpointer user_data);

/* `left` is called when a sender that was asked about leaves the bus, after its last `done`. */
RelayCallers *relay_callers_new (GDBusConnection *bus, RelayCallerLeft left, gpointer user_data);

/* Calls each pending `done` with an error. Not to be called from `done` or `left`. */
void relay_callers_free (RelayCallers *self);

/* Calls `done` exactly once: at once if the sender is known, else in the order of its calls. */
void relay_callers_identify (RelayCallers *self, const char *sender, RelayCallerIdentified done,
                             gpointer data);

/* The senders (borrowed) that have been identified and may act for the app. */
GPtrArray *relay_callers_list (RelayCallers *self, const char *app);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayCallers, relay_callers_free)
