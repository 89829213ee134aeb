/* The errors of the D-Bus interface, shared by the daemon and the client library. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/**
 * PushRelayError:
 * @PUSH_RELAY_ERROR_INVALID_ARGUMENT: a bad app id, topic, URL, credential shape, key or type
 * @PUSH_RELAY_ERROR_NOT_SIGNED_IN: the app has not signed in
 * @PUSH_RELAY_ERROR_NOT_AUTHORIZED: the broker refused the credential
 * @PUSH_RELAY_ERROR_TOPIC_DENIED: the broker denied a topic
 * @PUSH_RELAY_ERROR_UNREACHABLE: no connection to the broker could be made
 * @PUSH_RELAY_ERROR_TIMED_OUT: the broker did not answer in time
 * @PUSH_RELAY_ERROR_CANCELLED: a later call made this one pointless
 * @PUSH_RELAY_ERROR_LIMIT_EXCEEDED: the call would pass one of the daemon's limits
 * @PUSH_RELAY_ERROR_STORAGE_FAILED: the daemon could not write to its disk or keyring
 * @PUSH_RELAY_ERROR_ACCESS_DENIED: the caller may not act for that app
 * @PUSH_RELAY_ERROR_NOT_INSTALLED: the daemon is not running, and the bus knows no way to start it
 * @PUSH_RELAY_ERROR_UNAVAILABLE: there is no session bus, or the daemon did not start or answer
 * @PUSH_RELAY_ERROR_NOT_SUPPORTED: the daemon is too old for the call. Since: 0.2
 *
 * Why a call to Push Relay failed. Later releases may add codes.
 */
typedef enum {
  PUSH_RELAY_ERROR_INVALID_ARGUMENT,
  PUSH_RELAY_ERROR_NOT_SIGNED_IN,
  PUSH_RELAY_ERROR_NOT_AUTHORIZED,
  PUSH_RELAY_ERROR_TOPIC_DENIED,
  PUSH_RELAY_ERROR_UNREACHABLE,
  PUSH_RELAY_ERROR_TIMED_OUT,
  PUSH_RELAY_ERROR_CANCELLED,
  PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
  PUSH_RELAY_ERROR_STORAGE_FAILED,
  PUSH_RELAY_ERROR_ACCESS_DENIED,
  PUSH_RELAY_ERROR_NOT_INSTALLED,
  PUSH_RELAY_ERROR_UNAVAILABLE,
  PUSH_RELAY_ERROR_NOT_SUPPORTED,
} PushRelayError;

#define PUSH_RELAY_ERROR (push_relay_error_quark ())

GQuark push_relay_error_quark (void);

G_END_DECLS
