/* Bytes and packets as text, so that tests can state and compare them. */
#pragma once

#include "mqtt/packet.h"

/* A list in place, for MqttProperties and the other pairs of items and count. */
#define LIST(type, ...)                                                         \
  {                                                                             \
    (const type[]){__VA_ARGS__}, sizeof ((type[]){__VA_ARGS__}) / sizeof (type) \
  }
#define PROPERTIES(...) .properties = LIST (MqttProperty, __VA_ARGS__)

/* Reads pairs of hexadecimal digits and 'quoted text', with any spaces between. */
GByteArray *notation_parse (const char *notation);
void notation_assert_bytes (gconstpointer data, gsize length, const char *expected);

/* Every field that the packet's type has. */
char *notation_describe (const MqttPacket *packet);
