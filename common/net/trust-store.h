/* The system's trust store, in memory only while a handshake needs it. It takes about 4 MB, and the
 * TLS back end would keep its own copy for ever. Any thread may call these. */
#pragma once

#include <glib.h>

/* From now on, new TLS connections use it. The first hold blocks while it is read. */
void relay_trust_store_hold (void);
void relay_trust_store_release (void);

/* Never blocks. */
gboolean relay_trust_store_is_held (void);
