/* What Appwrite's broker enforces without announcing it. */
#pragma once

#define APPWRITE_MAX_PACKET_SIZE 64000
#define APPWRITE_SUBSCRIBES_PER_MINUTE 32 /* for each connection */
#define APPWRITE_CONNECTS_PER_MINUTE 128  /* for each project and user */
