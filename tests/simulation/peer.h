/* What the model needs of its side of a connection. */
#pragma once

#include "broker-model.h"

void peer_accept (Wire *wire, gpointer model);
void peer_receive (Wire *wire, GBytes *bytes);
void peer_forget (Wire *wire);

gboolean peer_is_for (const Peer *self, const char *project, const char *user);
/* Sends a new push, if the connection holds its topic. */
void peer_offer (Peer *self, Push *push);
