/* Plays the server for a client session, in virtual time. */
#pragma once

#include "mqtt/session.h"
#include "notation.h"

#define SECOND G_TIME_SPAN_SECOND
#define ACCEPT "20 03 00 00 00"

extern const MqttConnectOptions plain;
extern gint64 now;

void feed (MqttSession *session, const char *notation);
MqttEvent expect (MqttSession *session, MqttEventType type);
/* No event is left, and this is all the output. */
void expect_output (MqttSession *session, const char *notation);
void skip_output (MqttSession *session);
MqttSession *start (const MqttConnectOptions *options, const char *connack);
void expect_failure (MqttSession *session, guint8 code, const char *words);
