// Hands the client's messages, clicks and presses to streams or callbacks. An entry is held in the
// C library until the app is done with it, so that one the app never got to comes again.

import 'dart:async';
import 'dart:collection';
import 'dart:ffi';

import 'client.dart';
import 'message.dart';
import 'native.dart';

/// Reading stops while a listener is this far behind, which bounds the memory.
const _maxQueued = 1024;

/// What was taken out of each feed's queue.
typedef Unread = List<List<Ptr>>;

final class Inbox {
  Inbox(this._client, this._report) {
    _client.connect('drained', NativeCallable<Void Function(Ptr, Ptr)>.isolateLocal(_onDrained));
  }

  final Client _client;
  final void Function(Object error, StackTrace stack) _report;
  var _suspensions = 0;
  var _closed = false;

  /// The library emits a held entry only once, so these wait here for their user to come back.
  final _setAside = <Object?, Unread>{};
  Completer<void>? _draining;
  var _libraryDrained = false;

  late final messages = Feed._(this, 'message', readMessage);
  late final clicks = Feed._(this, 'opened', readMessage);
  late final presses = Feed._(this, 'pressed', readButtonPress);
  late final _feeds = <Feed<Object>>[messages, clicks, presses];

  Future<void> get drained {
    if (_closed) return Future.value();
    if (_draining case final draining?) return draining.future;
    final draining = _draining = Completer();
    _reconcile();
    return draining.future;
  }

  /// Delivers nothing while [body] runs.
  Future<void> suspend(Future<void> Function() body) async {
    _suspensions++;
    try {
      await body();
    } finally {
      _suspensions--;
      for (final feed in _feeds) {
        feed._schedule();
      }
    }
  }

  /// Runs [signIn], and afterwards delivers only what was read for its user. [who] names the user
  /// as of the moment of its call.
  Future<void> changeUser(Future<void> Function() signIn, Future<Object?> Function() who) =>
      suspend(() async {
        final unread = [for (final feed in _feeds) feed._takeQueue()];
        final before = unread.any((queue) => queue.isNotEmpty) ? who() : null;
        final signedIn = signIn()..ignore();

        if (before != null) {
          final kept = _setAside.putIfAbsent(await before, () => [for (final _ in _feeds) []]);
          for (final (index, queue) in unread.indexed) {
            kept[index].addAll(queue);
          }
        }
        await signedIn;
        if (_setAside.isEmpty) return;
        if (await who() case final user?) {
          for (final (index, queue) in (_setAside.remove(user) ?? []).indexed) {
            queue.reversed.forEach(_feeds[index]._queue.addFirst);
          }
        }
      });

  /// Forgets what was read but not delivered, without acknowledging it.
  void discard() {
    final queues = [
      for (final feed in _feeds) feed._takeQueue(),
      for (final unread in _setAside.values) ...unread,
    ];
    queues.expand((queue) => queue).forEach(gObjectUnref);
    _setAside.clear();
  }

  void close() {
    _closed = true;
    for (final feed in _feeds) {
      feed._close();
    }
    discard();
    _draining?.complete();
    _draining = null;
  }

  /// Starting again also offers a new listener what had none.
  void _reconcile() {
    if (_closed) return;
    final heard = _feeds.where((feed) => feed._handler != null);
    final reading = (heard.isNotEmpty || _draining != null) && !heard.any((feed) => feed._full);
    _libraryDrained = false;
    _client.run(reading ? clientStartReceiving : clientStopReceiving);
  }

  void _onDrained(Ptr client, Ptr data) {
    _libraryDrained = true;
    scheduleMicrotask(_checkDrained);
  }

  void _checkDrained() {
    final draining = _draining;
    if (draining == null || !_libraryDrained || _feeds.any((feed) => feed._isBusy)) return;
    _draining = null;
    draining.complete();
    if (_feeds.every((feed) => feed._handler == null)) _reconcile();
  }
}

/// One kind of entry, which has one listener or callback at a time.
final class Feed<T extends Object> {
  Feed._(this._inbox, this._signal, this._read);

  final Inbox _inbox;
  final String _signal;
  final T Function(Ptr message) _read;
  final _queue = Queue<Ptr>();
  MultiStreamController<T>? _listener;
  FutureOr<void> Function(T entry)? _callback;
  int? _handler;

  /// What the app was given last, until it is done with that.
  Ptr? _current;

  /// Whether that went to a stream. A callback may still run after it was taken off.
  var _streamed = false;
  var _full = false;
  var _scheduled = false;

  bool get _isBusy => _current != null || (_handler != null && _queue.isNotEmpty);

  late final Stream<T> stream = Stream.multi(_listen);

  /// Returns a function that takes the callback off again.
  void Function() setCallback(FutureOr<void> Function(T entry) callback) {
    if (_handler != null) throw StateError('These entries have a listener or a callback.');
    final handler = _attach();
    _callback = callback;
    return () {
      if (_handler == handler) _detach();
    };
  }

  void _listen(MultiStreamController<T> listener) {
    if (_handler != null) {
      listener.addError(
        StateError('This stream has a listener. Use asBroadcastStream() for more.'),
      );
    }
    if (_handler != null || _inbox._closed) return unawaited(listener.close());

    _listener =
        listener
          ..onResume = () {
            _streamed ? _settle(clientAcknowledge) : _schedule();
          }
          ..onCancel = () {
            if (_streamed) _settle(clientAcknowledge);
            _detach();
          };
    _attach();
  }

  int _attach() {
    final handler = NativeCallable<Void Function(Ptr, Ptr, Ptr)>.isolateLocal(_enqueue);
    _handler = _inbox._client.connect(_signal, handler);
    _inbox._reconcile();
    _schedule();
    return _handler!;
  }

  void _detach() {
    if (_handler case final handler?) _inbox._client.disconnect(handler);
    _handler = _listener = _callback = null;
    _inbox._reconcile();
  }

  void _enqueue(Ptr client, Ptr message, Ptr data) {
    messageHold(message);
    _queue.add(gObjectRef(message));
    _schedule();
    if (_queue.length < _maxQueued) return;
    _full = true;
    _inbox._reconcile();
  }

  List<Ptr> _takeQueue() {
    final taken = _queue.toList();
    _queue.clear();
    _schedule();
    return taken;
  }

  void _schedule() {
    if (_scheduled) return;
    _scheduled = true;
    scheduleMicrotask(_deliver);
  }

  /// `await for` pauses its subscription while its body waits for something.
  void _deliver() {
    _scheduled = false;
    while (_queue.isNotEmpty && _current == null && _handler != null && _inbox._suspensions == 0) {
      final listener = _listener;
      if (listener != null && listener.isPaused) return;

      final entry = _read(_current = _queue.removeFirst());
      _streamed = listener != null;
      if (listener == null) return unawaited(_call(_callback!, entry));
      listener.addSync(entry);
      if (!listener.isPaused) _settle(clientAcknowledge);
    }
    if (_full && _queue.isEmpty) {
      _full = false;
      _inbox._reconcile();
    }
    _inbox._checkDrained();
  }

  Future<void> _call(FutureOr<void> Function(T entry) callback, T entry) async {
    try {
      if (callback(entry) case final Future<void> done) await done;
      _settle(clientAcknowledge);
    } catch (error, stack) {
      _settle(clientDecline);
      _inbox._report(error, stack);
    }
  }

  void _settle(void Function(Ptr client, Ptr message) verdict) {
    _schedule();
    final message = _current;
    if (message == null) return;
    _current = null;
    _inbox._client.run((client) => verdict(client, message));
    gObjectUnref(message);
  }

  void _close() {
    unawaited(_listener?.close());
    _detach();
    if (_current case final message?) gObjectUnref(message);
    _current = null;
  }
}
