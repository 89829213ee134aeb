/* The table of the kinds of broker. */
#include "config.h"

#include "core/account/broker-kind.h"

#include "appwrite/broker-limits.h"

#include <glib/gi18n-lib.h>

static const RelayBrokerKind appwrite = {
    .has_own_topic = TRUE,
    .trims_topics = TRUE,
    .can_reauthenticate = TRUE,
    .max_packet_size = APPWRITE_MAX_PACKET_SIZE,
    .max_filters = APPWRITE_MAX_FILTERS,
    .limits_subscribe_rate = TRUE,
    .denies_when_expired = TRUE,
    .loses_during_subscribe = TRUE,
    .replay_depth = APPWRITE_REPLAY_DEPTH,
    .denial_hint = N_ ("Appwrite takes the id of a Messaging topic, without wildcards, and only "
                       "from a subscriber. The option “join” makes the user one."),
};

static const RelayBrokerKind standard = {
    .session_expiry = 7 * 24 * 60 * 60,
    .max_filters = 1000,
    .denial_hint = N_ ("Check what this user may subscribe to."),
};

const RelayBrokerKind *
relay_broker_kind_get (AppwriteCredentialKind credential)
{
  return credential == APPWRITE_CREDENTIAL_PASSWORD ? &standard : &appwrite;
}
