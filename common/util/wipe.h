/* Strings that are wiped when they are freed. */
#pragma once

#include <glib.h>

typedef char RelaySecret;

/* Takes NULL. */
void relay_secret_free (RelaySecret *secret);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelaySecret, relay_secret_free)
