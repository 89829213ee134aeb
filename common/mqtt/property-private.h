/* Property lists on the wire. Private to the codec. */
#pragma once

#include "mqtt/packet-type.h"
#include "mqtt/property.h"
#include "mqtt/wire.h"

/* A will has properties of its own. It takes the place of the one packet type that is reserved. */
#define MQTT_PLACE_WILL 0U

/* `place` is the packet's type, or MQTT_PLACE_WILL. The result lies in `storage`, an array of
 * MqttProperty whose earlier contents are dropped. */
MqttProperties mqtt_read_properties (MqttReader *reader, guint place, GArray *storage);
void mqtt_write_properties (MqttWriter *writer, const MqttProperties *properties);
