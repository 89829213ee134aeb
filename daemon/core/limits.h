/* The limits that the D-Bus interface states. */
#pragma once

#include <glib.h>

#define RELAY_KIB ((gsize) 1024)
#define RELAY_MIB (1024 * RELAY_KIB)

#define RELAY_MAX_APPS 256
#define RELAY_MAX_TOPICS 2000                   /* for each app */
#define RELAY_MAX_WAITING_CALLS 256             /* for each app and method */
#define RELAY_MAX_TOPIC_BYTES (256 * RELAY_KIB) /* for each account */
#define RELAY_MAX_TEXT_LENGTH 1024              /* a topic, title, URL or name, in bytes */
#define RELAY_MAX_CREDENTIAL_LENGTH (16 * RELAY_KIB)
#define RELAY_MAX_PACKET_SIZE RELAY_MIB

#define RELAY_MAX_REPLY_ENTRIES 4096
#define RELAY_REPLY_BYTES (4 * RELAY_MIB)

#define RELAY_INBOX_ENTRIES 100000
#define RELAY_INBOX_BYTES (256 * RELAY_MIB)
#define RELAY_INBOX_TIME (30 * G_TIME_SPAN_DAY)
#define RELAY_REPEAT_TIME (7 * G_TIME_SPAN_DAY)
