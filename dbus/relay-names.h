/* Where the daemon is on the session bus. */
#pragma once

#define RELAY_BUS_NAME "org.pushrelay.Relay1"
#define RELAY_OBJECT_PATH "/org/pushrelay/Relay1"
#define RELAY_INTERFACE "org.pushrelay.Relay1"
#define RELAY_DIAGNOSTICS_INTERFACE "org.pushrelay.Diagnostics1"
