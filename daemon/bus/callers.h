/* Who is calling: each sender's sandbox, as the bus and the kernel tell it, and when it leaves. */
#pragma once

#include <gio/gio.h>

typedef struct RelayCallers RelayCallers;

/* `sandbox_id` is NULL for a caller outside any sandbox, and means nothing beside an `error`, which
 * is PUSH_RELAY_ERROR_ACCESS_DENIED. */
typedef void (*RelayCallerIdentified) (const char *sandbox_id, const GError *error, gpointer data);
typedef void (*RelayCallerLeft) (const char *sender, gpointer user_data);

/* `left` is called when a sender that was asked about leaves the bus, after its last `done`. */
RelayCallers *relay_callers_new (GDBusConnection *bus, RelayCallerLeft left, gpointer user_data);

/* Calls each pending `done` with an error. Not to be called from `done` or `left`. */
void relay_callers_free (RelayCallers *self);

/* Calls `done` exactly once: at once if the sender is known, else in the order of its calls. */
void relay_callers_identify (RelayCallers *self, const char *sender, RelayCallerIdentified done,
                             gpointer data);

/* The data folder of an identified sender's Flatpak, or NULL. */
const char *relay_callers_get_data_folder (RelayCallers *self, const char *sender);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayCallers, relay_callers_free)
