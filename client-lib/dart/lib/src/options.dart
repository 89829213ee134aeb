// What an app gives to calls, and the C objects made of it.

import 'dart:ffi';

import 'native.dart';
import 'values.dart';

/// Calls `push_relay_TYPE_set_NAME` for each value that is not null.
Ptr _fill(Scope scope, String type, Ptr object, Map<String, Object?> values) {
  scope.own(object);
  for (final MapEntry(key: name, :value) in values.entries) {
    final setter = 'push_relay_${type}_set_$name';
    switch (value) {
      case bool():
        vOfPI(setter)(object, value ? 1 : 0);
      case String():
        vOfPP(setter)(object, scope.string(value));
      case List<String>():
        vOfPP(setter)(object, scope.strings(value));
    }
  }
  return object;
}

/// Where to connect, and as whom. Give one credential: [session], [jwt], or [username] and
/// [password].
final class PushAccount {
  const PushAccount({
    this.endpoint,
    this.project,
    this.session,
    this.jwt,
    this.pushEndpoint,
    this.username,
    this.password,
    this.clientId,
    this.provider,
    this.wakeForCredential,
  });

  /// The URL of the Appwrite API, from which the broker's is worked out.
  final String? endpoint;
  final String? project;

  /// The session's secret, or the cookie that holds it. Unlike a [jwt], it lasts while the app is
  /// closed.
  final String? session;
  final String? jwt;

  /// The broker's URL, where it is not the usual one.
  final String? pushEndpoint;

  /// With [password], for a standard MQTT 5 broker.
  final String? username;
  final String? password;
  final String? clientId;

  /// The id of the project's Appwrite push provider, on which the daemon then keeps a target.
  final String? provider;

  /// Have the app started when its credential nears expiry or is refused.
  final bool? wakeForCredential;
}

/// How a subscription treats its messages. What is null stays as the daemon has it.
final class SubscribeOptions {
  const SubscribeOptions({
    this.notifications,
    this.title,
    this.retry,
    this.inbox,
    this.clicks = true,
    this.wake,
    this.join,
    this.silentWithdraws,
    this.wait,
  });

  /// Show notifications. True at first.
  final bool? notifications;

  /// The title of a notification whose message has none.
  final String? title;

  /// Have the broker replay what was missed (QoS 1). True at first.
  final bool? retry;

  /// Keep messages for `PushRelay.messages`. True at first.
  final bool? inbox;

  /// Keep clicks for `PushRelay.clicks`.
  final bool? clicks;

  /// Start the app when a message comes while it is closed.
  final bool? wake;

  /// First make the user a subscriber of the Messaging topics. Needs [PushAccount.provider].
  final bool? join;

  /// Let a message with a tag, but no title or body, close the notification with that tag.
  final bool? silentWithdraws;

  /// False completes without waiting for the broker, so that an app can start offline.
  final bool? wait;
}

final class NotificationButton {
  const NotificationButton(this.id, this.label, {this.present, this.reply, this.placeholder});

  final String id;
  final String label;

  /// Also bring up the app, as a click does.
  final bool? present;

  /// Ask for a line of text, where the desktop can.
  final bool? reply;
  final String? placeholder;
}

/// Fits a message that has any of these.
final class PushMatch {
  const PushMatch({this.topics, this.tags, this.messageIds});

  final List<String>? topics;
  final List<String>? tags;
  final List<String>? messageIds;
}

extension NativeOptions on Scope {
  Ptr account(PushAccount account) =>
      _fill(this, 'account', accountNew(string(account.endpoint), string(account.project)), {
        'session': account.session,
        'jwt': account.jwt,
        'push_endpoint': account.pushEndpoint,
        'username': account.username,
        'password': account.password,
        'client_id': account.clientId,
        'provider': account.provider,
        'wake_for_credential': account.wakeForCredential,
      });

  Ptr options(SubscribeOptions options) => _fill(this, 'options', optionsNew(), {
    'notifications': options.notifications,
    'title': options.title,
    'retry': options.retry,
    'inbox': options.inbox,
    'opened': options.clicks,
    'wake': options.wake,
    'join': options.join,
    'silent_withdraws': options.silentWithdraws,
    'wait': options.wait,
  });

  Ptr button(NotificationButton button) => _fill(
    this,
    'button',
    buttonNew(string(button.id), string(button.label)),
    {'present': button.present, 'reply': button.reply, 'placeholder': button.placeholder},
  );

  Ptr match(PushMatch? match) =>
      match == null
          ? nullptr
          : _fill(this, 'match', matchNew(), {
            'topics': match.topics,
            'tags': match.tags,
            'message_ids': match.messageIds,
          });
}
