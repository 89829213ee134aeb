/* The one banner for what stops every app at once: no daemon, or no network. */
#pragma once

#include "push-relay.h"

#include <adwaita.h>

/* It shows itself when need be. */
GtkWidget *settings_banner_new (PushRelayAppList *apps);

/* Whether the banner explains this app's state. */
gboolean settings_banner_explains (PushRelayClient *client);

/* What "Try Again" does without a daemon. The button is insensitive meanwhile. */
void settings_start_daemon (GtkWidget *button);
