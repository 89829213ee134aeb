/* Asks whether to remove an app, and does it. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

/* `button` is in the dialog's parent window, and is insensitive while the daemon works. */
void settings_ask_to_remove (PushRelayClient *client, GtkWidget *button);
