/* All that differs between Appwrite's broker and a standard one. */
#pragma once

#include "appwrite/credential.h"

typedef struct {
  gboolean has_own_topic;      /* users/<id>, which follows a change of user */
  gboolean trims_topics;       /* its topics have no spaces, so any came with a paste */
  gboolean can_reauthenticate; /* with AUTH; otherwise a new credential takes a new connection */
  /* Subscriptions outlive a connection for this many seconds. Such a broker also has wildcards,
   * Subscription Identifiers and retained messages. */
  guint32 session_expiry;
  guint32 max_packet_size; /* that it enforces without announcing it; 0 for none */
  guint max_filters;       /* in one packet */
  gboolean limits_subscribe_rate;
  gboolean denies_when_expired;    /* every topic, once the connection's credential has run out */
  gboolean loses_during_subscribe; /* what is pushed while it handles a SUBSCRIBE */
  guint replay_depth;              /* it replays no more for each topic; 0 for no such limit */
  const char *denial_hint;         /* untranslated */
} RelayBrokerKind;

/* The credential tells which it is: Appwrite takes no password. */
const RelayBrokerKind *relay_broker_kind_get (AppwriteCredentialKind credential);
