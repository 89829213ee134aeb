/* The object on the session bus. */
#pragma once

#include "core/relay.h"
#include "relay-names.h"

#include <gio/gio.h>

typedef struct RelayService RelayService;

/* Makes the relay, whose signals it sends, and exports it. Owning the name is for the caller. */
RelayService *relay_service_new (GDBusConnection *bus, const RelayContext *context, GError **error);
/* Frees the relay too. Calls that still wait fail as they would after a crash. */
void relay_service_free (RelayService *self);

Relay *relay_service_get_relay (RelayService *self);
/* Whether a call has not been answered yet. */
gboolean relay_service_is_busy (RelayService *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayService, relay_service_free)
