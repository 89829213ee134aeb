/* What Appwrite's broker enforces without announcing it. */
#pragma once

#define APPWRITE_MAX_PACKET_SIZE 64000    /* and that of a WebSocket message */
#define APPWRITE_MAX_FILTERS 100          /* in a SUBSCRIBE; a plan can lower it */
#define APPWRITE_REPLAY_DEPTH 5           /* messages for each topic, by default */
#define APPWRITE_SUBSCRIBES_PER_MINUTE 32 /* for each connection or, in one version, each user */
#define APPWRITE_CONNECTS_PER_MINUTE 128  /* for each project and user */
