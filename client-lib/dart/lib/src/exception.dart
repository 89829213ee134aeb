/// Why a call failed. Those before [unknown] are in the order of the C library's `PushRelayError`.
enum PushError {
  invalidArgument,
  notSignedIn,
  notAuthorized,
  topicDenied,
  unreachable,
  timedOut,
  cancelled,
  limitExceeded,
  storageFailed,
  accessDenied,

  /// The daemon or libpush-relay is missing, or this is not Linux.
  notInstalled,

  /// There is no session bus, or the daemon did not start or answer.
  unavailable,

  /// The installed Push Relay is too old for the call.
  notSupported,

  /// A cause that a later release has added.
  unknown,

  /// A callback of the app has thrown.
  callbackFailed,
}

/// A failure, with a [code] for programs and a [message] for people.
class PushRelayException implements Exception {
  const PushRelayException(this.code, this.message);

  final PushError code;
  final String message;

  @override
  String toString() => 'PushRelayException(${code.name}): $message';
}
