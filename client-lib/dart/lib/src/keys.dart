// The dictionaries of dbus/keys.ini: what an app gives to calls, and the status that it gets.

import 'dart:ffi';

import 'native.dart';
import 'sdk_client.dart';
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
class PushAccount {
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

  /// The account of the `appwrite` package's `Client`, with the session that it is logged in with.
  /// It waits up to a second for that, and fails with `PushError.notSignedIn` if there is none.
  static Future<PushAccount> fromClient(
    Object client, {
    String? provider,
    bool? wakeForCredential,
  }) => readSdkClient(client, provider, wakeForCredential);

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
class SubscribeOptions {
  const SubscribeOptions({
    this.notifications,
    this.title,
    this.retry,
    this.inbox,
    this.clicks = true,
    this.wake,
    this.join,
    this.silentWithdraws,
    this.muted,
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

  /// The user's wish not to see these topics' notifications. It holds [notifications] off.
  final bool? muted;

  /// False completes without waiting for the broker, so that an app can start offline.
  final bool? wait;
}

class NotificationButton {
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
class PushMatch {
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
    'muted': options.muted,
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

enum PushState {
  signedOut,

  /// Signed in, without subscriptions.
  idle,
  connecting,

  /// Messages can arrive.
  connected,

  /// The broker cannot be reached, and the daemon keeps trying.
  offline,

  /// The credential is refused, expired or in a locked keyring.
  needsCredential,

  /// A state that a later release has added.
  unknown,
}

enum TopicState { pending, active, denied, unknown }

extension on Map<String, Object?> {
  String text(String key) => this[key] as String? ?? '';
  int count(String key) => this[key] as int? ?? 0;
  bool flag(String key) => this[key] == true;

  DateTime? time(String key, {int unit = 1}) =>
      count(key) == 0 ? null : DateTime.fromMicrosecondsSinceEpoch(count(key) * unit);

  /// `signed-out` is `signedOut`. The last of [states] is for those that are not known.
  T state<T extends Enum>(List<T> states) => states.firstWhere(
    (state) => state.name.toLowerCase() == text('state').replaceAll('-', ''),
    orElse: () => states.last,
  );
}

class TopicStatus {
  const TopicStatus(Map<String, Object?> keys) : _keys = keys;

  final Map<String, Object?> _keys;

  TopicState get state => _keys.state(TopicState.values);

  /// What the broker has granted.
  int get qos => _keys.count('qos');
  bool get notifications => _keys.flag('notify');
  String get title => _keys.text('title');
  bool get retry => _keys.flag('retry');
  bool get inbox => _keys.flag('inbox');
  bool get clicks => _keys.flag('opened');
  bool get wake => _keys.flag('wake');
  bool get join => _keys.flag('join');
  bool get silentWithdraws => _keys.flag('silent-withdraws');
  bool get muted => _keys.flag('muted');
}

/// What the daemon does not say, as when the app is signed out, is empty.
class PushStatus {
  /// Takes the keys of the daemon's `GetStatus`, such as `{'state': 'connected'}`.
  const PushStatus(Map<String, Object?> keys) : _keys = keys;

  final Map<String, Object?> _keys;

  PushState get state => _keys.state(PushState.values);

  /// Why the app is in its [state], for a person to read.
  String get reason => _keys.text('reason');
  String get url => _keys.text('url');
  String get endpoint => _keys.text('endpoint');
  String get project => _keys.text('project');
  String get provider => _keys.text('provider');
  String get userId => _keys.text('user-id');
  String get clientId => _keys.text('client-id');

  /// Tells the user's sessions apart, and is no secret.
  String get sessionId => _keys.text('session-id');
  String get credentialStore => _keys.text('credential-store');

  /// The state is [PushState.needsCredential] only for this, so the user need not log in again.
  bool get keyringLocked => _keys.flag('keyring-locked');

  /// The state is [PushState.offline] because the computer has no network.
  bool get machineOffline => _keys.flag('machine-offline');
  DateTime? get expires => _keys.time('expires', unit: Duration.microsecondsPerSecond);

  /// How many entries wait in the inbox.
  int get pending => _keys.count('pending');

  /// How many entries the inbox's limits have cost.
  int get dropped => _keys.count('dropped');

  /// When messages may last have been lost. An app whose data is older should fetch it again.
  DateTime? get missed => _keys.time('missed');
  DateTime? get lastReceived => _keys.time('last-received');
  bool get muted => _keys.flag('muted');
  DateTime? get mutedUntil => _keys.time('muted-until', unit: Duration.microsecondsPerSecond);
  int get badge => _keys.count('badge');

  /// The push target's id.
  String get target => _keys.text('target');

  /// Why the last REST call failed.
  String get targetError => _keys.text('target-error');

  /// The name in the app's desktop file.
  String get name => _keys.text('name');

  /// Whether the app had a desktop file, and has none now.
  bool get uninstalled => _keys.flag('uninstalled');

  Map<String, TopicStatus> get subscriptions =>
      (_keys['subscriptions'] as Map<String, Object?>? ?? const {}).map(
        (topic, keys) => MapEntry(topic, TopicStatus(keys as Map<String, Object?>)),
      );
}

PushStatus readStatus(Ptr status) =>
    PushStatus(readVariant(statusGetVariant(status)) as Map<String, Object?>);
