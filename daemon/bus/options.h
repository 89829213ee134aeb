/* The arguments and results of the methods, as D-Bus values. */
#pragma once

#include "core/relay.h"
#include "notifications/notifier.h"
#include "util/log.h"

/* Strings are borrowed from the argument. An unknown key or a wrong type is
 * PUSH_RELAY_ERROR_INVALID_ARGUMENT. */

gboolean relay_parse_sign_in_options (GVariant *dictionary, RelaySignInOptions *options,
                                      GError **error);
gboolean relay_parse_subscribe_options (GVariant *dictionary, RelaySubscribeOptions *options,
                                        GError **error);
/* The caller frees `press_topics`. */
gboolean relay_parse_read_options (GVariant *dictionary, RelayReadOptions *options, GError **error);
RelayMatch *relay_parse_match (GVariant *dictionary, GError **error);
gboolean relay_parse_buttons (GVariant *list, RelayButton buttons[RELAY_MAX_BUTTONS],
                              GError **error);

const char *relay_state_to_string (RelayState state);
/* A floating a{sv}. */
GVariant *relay_status_to_variant (const RelayStatus *status);
/* A floating a(tssuxa{sv}), from RelayEntry items. */
GVariant *relay_entries_to_variant (GPtrArray *entries);
/* A floating (xssss). */
GVariant *relay_fate_to_variant (const RelayFate *fate);
