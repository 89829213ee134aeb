// The class that apps use.

import 'dart:async';
import 'dart:ffi';
import 'dart:io';

import 'client.dart';
import 'exception.dart';
import 'inbox.dart';
import 'keys.dart';
import 'message.dart';
import 'native.dart';
import 'values.dart';

const _probeTimeout = Duration(seconds: 10);

Ptr _unsigned(int value) {
  if (value != value.toUnsigned(32)) {
    throw PushRelayException(PushError.invalidArgument, 'The number $value is out of range.');
  }
  return Pointer.fromAddress(value);
}

/// One app's link to the Push Relay daemon, which goes on receiving while the app is closed.
///
/// Calls fail with a [PushRelayException]. None of them blocks the isolate. An app's tests can
/// implement this class.
interface class PushRelay {
  PushRelay._(this.app, this._client) {
    _client
      ..connect('status-changed', NativeCallable<Void Function(Ptr, Ptr)>.isolateLocal(_onStatus))
      ..connect(
        'credential-expiring',
        NativeCallable<Void Function(Ptr, Int64, Ptr)>.isolateLocal(_onExpiring),
      )
      ..connect(
        'failed',
        NativeCallable<Void Function(Ptr, Pointer<GError>, Ptr)>.isolateLocal(_onFailed),
      );
  }

  /// [app] is the name of the app's desktop file without `.desktop`, with `/profile` after it in an
  /// app with several accounts.
  /// The result keeps the isolate alive until [close].
  static Future<PushRelay> open(String app) async => PushRelay._(app, await Client.open(app));

  /// Whether Push Relay can be used here, with at least that [version] of the daemon's interface.
  /// It starts the daemon if need be, never throws, and is false on any system but Linux.
  static Future<bool> isAvailable({int version = 1}) async {
    try {
      // The version is not an app's, so any id will do.
      final opening = Client.open('org.pushrelay.Probe');
      try {
        final found = opening.then(
          (client) => client.call('query_interface_version', finishWithInt),
        );
        return await found.timeout(_probeTimeout) >= version;
      } finally {
        opening.then((client) => client.close()).ignore();
      }
    } on Exception {
      return false;
    }
  }

  final String app;
  final Client _client;
  late final _inbox = Inbox(_client, _onCallbackFailed);
  final _statuses = StreamController<PushStatus>.broadcast();
  final _expiries = StreamController<DateTime>.broadcast();
  final _errors = StreamController<PushRelayException>.broadcast();
  PushStatus? _status;
  DateTime? _expiring;
  Future<void>? _closing;

  /// Calls back for each message, beginning with those that came while the app was closed. Returns
  /// a function that stops that.
  ///
  /// The next call waits for the callback's future. If the callback throws, the message stays in the
  /// inbox until the app's next start, and later ones flow on.
  void Function() onMessage(FutureOr<void> Function(PushMessage message) callback) =>
      _inbox.messages.setCallback(callback);

  /// Like [onMessage], for each notification that the user clicks, including the click that started
  /// the app. A click whose callback throws is dropped.
  void Function() onClick(FutureOr<void> Function(PushMessage message) callback) =>
      _inbox.clicks.setCallback(callback);

  /// Like [onMessage], for each press of a button of [setButtons]. One whose callback throws also
  /// comes again after a second, and then at doubling intervals, five times at most.
  void Function() onPress(FutureOr<void> Function(ButtonPress press) callback) =>
      _inbox.presses.setCallback(callback);

  /// Completes once the callbacks and listeners are done with all that waits in the inbox.
  Future<void> get drained => _inbox.drained;

  /// In place of [onMessage]: the app's messages as a stream.
  ///
  /// One is acknowledged when the listener has returned and is not paused, which with `await for`
  /// is when the loop's body has ended, even by a throw. There can be one listener at a time, and without one
  /// messages wait in the inbox.
  Stream<PushMessage> get messages => _inbox.messages.stream;

  /// The message of each notification that the user clicks, including the click that started the
  /// app. In other ways it is like [messages].
  Stream<PushMessage> get clicks => _inbox.clicks.stream;

  /// Each press of a button of [setButtons]. In other ways it is like [messages].
  Stream<ButtonPress> get presses => _inbox.presses.stream;

  /// The status, at first and whenever the daemon announces a change.
  late final Stream<PushStatus> statuses = _withLatest(_statuses, () => _status);

  /// Gives a JWT's end when it is time to [signIn] with a new one.
  late final Stream<DateTime> credentialExpiring = _withLatest(_expiries, () => _expiring);

  /// Failures to receive or acknowledge, which the library keeps retrying, and those of callbacks.
  Stream<PushRelayException> get errors => _errors.stream;

  /// Completes once the account is stored; the broker is asked when there is a subscription.
  /// From this call on, nothing of another user's is delivered, even if it fails.
  Future<void> signIn(PushAccount account) async {
    await _inbox.changeUser(() => _signIn(account), _who);
    _expiring = null;
  }

  /// Has the daemon forget the app's credential, subscriptions, messages and notifications.
  Future<void> signOut() => _signOut('sign_out');

  /// Ends the session on the Appwrite server, and then signs out.
  Future<void> endSession() => _signOut('end_session');

  /// Subscribes to the user's own topic, and returns its name.
  Future<String> subscribeToUser([SubscribeOptions options = const SubscribeOptions()]) async =>
      (await _subscribe(const [], options)).single;

  /// Adds subscriptions, which outlive the process. One call for many topics is fast, while a call
  /// for each is paced.
  Future<void> subscribe(
    List<String> topics, [
    SubscribeOptions options = const SubscribeOptions(),
  ]) async {
    // To the library, an empty list means the user's own topic.
    if (topics.isNotEmpty) await _subscribe(topics, options);
  }

  /// Subscribes to exactly these topics in one step, and drops the app's others, the user's own
  /// included unless it is named.
  Future<void> setSubscriptions(
    List<String> topics, [
    SubscribeOptions options = const SubscribeOptions(),
  ]) async => _client.call(
    'set_subscriptions',
    finishWith((_, topics) => gStrfreev(topics)),
    (scope) => [scope.strings(topics), scope.options(options)],
  );

  Future<void> unsubscribeFromUser() => _call('unsubscribe', (_) => [nullptr]);

  Future<void> unsubscribe(List<String> topics) =>
      _call('unsubscribe', (scope) => [scope.strings(topics)]);

  /// Sets the buttons of messages whose `action` is [category]; the default serves all others.
  Future<void> setButtons(List<NotificationButton> buttons, {String category = ''}) => _call(
    'set_actions',
    (scope) => [
      scope.string(category),
      scope.array(buttons.map(scope.button)),
      _unsigned(buttons.length),
    ],
  );

  /// While true, the app gets no notifications. It lasts until [close].
  void setFocused(bool focused) =>
      _client.run((client) => clientSetFocused(client, focused ? 1 : 0));

  /// Says what is on screen, so that it gets no notification; null for nothing.
  Future<void> setVisible(PushMatch? match) =>
      _call('set_visible', (scope) => [scope.match(match)]);

  /// Closes the notification with this tag.
  Future<void> withdraw(String tag) => _call('withdraw', (scope) => [scope.string(tag)]);

  Future<void> withdrawMatching(PushMatch match) =>
      _call('withdraw_matching', (scope) => [scope.match(match)]);

  Future<void> withdrawAll() => _call('withdraw_all');

  /// Sets the number on the app's launcher icon; 0 hides it.
  Future<void> setBadge(int count) => _call('set_badge', (_) => [_unsigned(count)]);

  /// Holds back the app's notifications, but not its messages, until unmuted.
  Future<void> setMuted(bool muted) => _call('set_muted', (_) => [_unsigned(muted ? 1 : 0)]);

  /// Mutes for a time, rounded up to seconds; zero unmutes.
  Future<void> muteFor(Duration duration) => _call(
    'mute_for',
    (_) => [_unsigned((duration.inMicroseconds / Duration.microsecondsPerSecond).ceil())],
  );

  Future<PushStatus> status() async =>
      (await _client.call<PushStatus?>(
        'query_status',
        finishWith((scope, status) => readStatus(scope.own(status))),
      ))!;

  /// Completes once the daemon has deleted each message that the app is done with.
  Future<void> flush() => _call('flush');

  /// Ends the streams and the calls under way. The daemon keeps the subscriptions, and goes on
  /// storing and showing their messages: only unsubscribing or signing out ends that.
  Future<void> close() =>
      // Not at once, so that a listener that calls this still has its message acknowledged.
      _closing ??= _inbox.suspend(() => Future.microtask(_close));

  Future<void> _close() async {
    _inbox.close();
    try {
      await flush();
    } on PushRelayException {
      // The messages come again at the next start.
    }
    _client.close();
    for (final controller in <StreamController<Object>>[_statuses, _expiries, _errors]) {
      unawaited(controller.close());
    }
  }

  Future<void> _call(String name, [List<Ptr> Function(Scope scope)? arguments]) async =>
      _client.call(name, finishWithInt, arguments);

  Future<List<String>> _subscribe(List<String> topics, SubscribeOptions options) async =>
      (await _client.call<List<String>?>(
        'subscribe',
        finishWith((scope, handle) => readStrings(subscriptionGetTopics(scope.own(handle)))),
        (scope) => [scope.strings(topics), scope.options(options)],
      ))!;

  Future<void> _signIn(PushAccount account) {
    try {
      return _client.call('sign_in', finishWithInt, (scope) => [scope.account(account)]);
    } on PushRelayException catch (error) {
      // C cannot take this account, but the library must still see a sign-in fail.
      return _signIn(const PushAccount()).whenComplete(() => throw error);
    }
  }

  Future<Object?> _who() => status().then<Object?>(
    (now) => (now.url, now.project, now.userId),
    onError: (Object _) => null,
  );

  Future<void> _signOut(String call) => _inbox.suspend(() async {
    await _call(call);
    _expiring = null;
    _inbox.discard();
  });

  void _onStatus(Ptr client, Ptr data) =>
      _statuses.add(_status = readStatus(clientGetStatus(client)));

  void _onExpiring(Ptr client, int seconds, Ptr data) =>
      _expiries.add(_expiring = DateTime.fromMillisecondsSinceEpoch(seconds * 1000));

  void _onFailed(Ptr client, Pointer<GError> error, Ptr data) => _errors.add(readError(error));

  /// Not thrown on, since that would end a program with all its later messages.
  void _onCallbackFailed(Object error, StackTrace stack) {
    if (!_errors.hasListener) return stderr.writeln('A push callback has failed: $error\n$stack');
    _errors.add(PushRelayException(PushError.callbackFailed, '$error'));
  }
}

/// Gives each new listener the [latest] value first, if there is one.
Stream<T> _withLatest<T extends Object>(StreamController<T> changes, T? Function() latest) =>
    Stream.multi(isBroadcast: true, (listener) {
      if (latest() case final value?) listener.add(value);
      listener.onCancel = changes.stream.listen(listener.add, onDone: listener.close).cancel;
    });
