// The app's status, over the keys of the daemon's GetStatus.

import 'native.dart';
import 'values.dart';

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

final class TopicStatus {
  const TopicStatus._(this._keys);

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
}

/// What the daemon does not say, because it is older or the app is signed out, is empty.
final class PushStatus {
  const PushStatus._(this._keys);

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
  String get credentialStore => _keys.text('credential-store');

  /// The state is [PushState.needsCredential] only for this, so the user need not log in again.
  bool get keyringLocked => _keys.flag('keyring-locked');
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
        (topic, keys) => MapEntry(topic, TopicStatus._(keys as Map<String, Object?>)),
      );
}

PushStatus readStatus(Ptr status) =>
    PushStatus._(readVariant(statusGetVariant(status)) as Map<String, Object?>);
