/* Reads the a{sv} arguments of the methods. Strings are borrowed from the dictionary. */
#pragma once

#include "core/relay.h"

gboolean relay_parse_sign_in_options (GVariant *dictionary, RelaySignInOptions *options,
                                      GError **error);
gboolean relay_parse_subscribe_options (GVariant *dictionary, RelaySubscribeOptions *options,
                                        GError **error);
gboolean relay_parse_read_options (GVariant *dictionary, RelayReadOptions *options, GError **error);

/* Adds a subscription's options to an a{sv}, under the keys that Subscribe takes. */
void relay_add_topic_options (GVariantBuilder *dictionary, const RelayTopicOptions *options);
