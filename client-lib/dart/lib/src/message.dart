// Messages and button presses, copied out of the C library's objects.

import 'dart:convert';
import 'dart:ffi';
import 'dart:typed_data';

import 'native.dart';
import 'values.dart';

/// PHP writes an empty object as `[]`.
Map<String, Object?> _asObject(Object? value) => value is Map<String, Object?> ? value : const {};

String? _asText(Object? value) => value is String ? value : null;

class PushMessage {
  PushMessage({
    required this.topic,
    required this.payload,
    required this.received,
    this.qos = 1,
    this.contentType,
    this.userProperties = const [],
  });

  final String topic;
  final Uint8List payload;

  /// When the daemon received it.
  final DateTime received;
  final int qos;
  final String? contentType;
  final List<(String name, String value)> userProperties;

  /// The payload as text.
  late final String text = utf8.decode(payload, allowMalformed: true);

  late final Map<String, Object?> _envelope = () {
    try {
      return _asObject(jsonDecode(text));
    } on FormatException {
      return const <String, Object?>{};
    }
  }();

  /// What the sender gave as `data`; empty if the payload has none, or is not Appwrite's.
  Map<String, Object?> get data => _asObject(_envelope['data']);

  /// All of the sender's fields for the notification, such as `image` and `badge`.
  Map<String, Object?> get notification => _asObject(_envelope['notification']);

  String? get messageId => _asText(_envelope['messageId']);
  String? get title => _asText(notification['title']);
  String? get body => _asText(notification['body']);
  String? get tag => _asText(notification['tag']);
}

class ButtonPress {
  const ButtonPress(this.button, this.message, {this.reply});

  /// The button's id.
  final String button;
  final PushMessage message;

  /// What the user typed.
  final String? reply;
}

PushMessage readMessage(Ptr message) {
  final bytes = messageGetPayload(message);
  final size = gBytesGetSize(bytes);
  final properties = messageGetUserProperties(message);

  return PushMessage(
    topic: readString(messageGetTopic(message))!,
    payload:
        size == 0
            ? Uint8List(0)
            : Uint8List.fromList(gBytesGetData(bytes, nullptr).cast<Uint8>().asTypedList(size)),
    received: DateTime.fromMicrosecondsSinceEpoch(messageGetReceived(message)),
    qos: messageGetQos(message),
    contentType: readString(messageGetContentType(message)),
    userProperties: [
      if (properties != nullptr)
        for (final pair in readVariant(properties) as List<Object?>)
          if (pair case [final String name, final String value]) (name, value),
    ],
  );
}

ButtonPress readButtonPress(Ptr message) => ButtonPress(
  readString(messageGetButton(message))!,
  readMessage(message),
  reply: readString(messageGetReply(message)),
);
