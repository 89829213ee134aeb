/* Where the flags of each packet lie. Private to the codec. */
#pragma once

#include "mqtt/packet.h"

#define MQTT_PROTOCOL_NAME "MQTT"
#define MQTT_PROTOCOL_VERSION 5

/* QoS and Retain Handling are two bits wide, and 3 is never a value. */
#define MQTT_TWO_BITS 0x03U

enum {
  MQTT_HEADER_FLAGS = 0x0F,
  MQTT_HEADER_TYPE_SHIFT = 4,

  MQTT_VARINT_MORE = 0x80,
  MQTT_VARINT_DIGIT = 0x7F,

  MQTT_CONNECT_RESERVED = 0x01,
  MQTT_CONNECT_CLEAN_START = 0x02,
  MQTT_CONNECT_WILL = 0x04,
  MQTT_CONNECT_WILL_QOS_SHIFT = 3,
  MQTT_CONNECT_WILL_RETAIN = 0x20,
  MQTT_CONNECT_PASSWORD = 0x40,
  MQTT_CONNECT_USERNAME = 0x80,

  MQTT_CONNACK_SESSION_PRESENT = 0x01,

  MQTT_PUBLISH_RETAIN = 0x01,
  MQTT_PUBLISH_QOS_SHIFT = 1,
  MQTT_PUBLISH_DUP = 0x08,

  MQTT_SUBSCRIBE_NO_LOCAL = 0x04,
  MQTT_SUBSCRIBE_RETAIN_AS_PUBLISHED = 0x08,
  MQTT_SUBSCRIBE_RETAIN_HANDLING_SHIFT = 4,
  MQTT_SUBSCRIBE_RESERVED = 0xC0,
};

/* The flags in the fixed header of any packet but PUBLISH [MQTT-2.1.3-1]. */
static inline guint
mqtt_fixed_flags (guint type)
{
  return type == MQTT_PACKET_SUBSCRIBE || type == MQTT_PACKET_UNSUBSCRIBE ? 0x02 : 0x00;
}
