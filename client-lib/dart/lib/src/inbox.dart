// Makes streams of the client's messages, clicks and presses. An entry is held in the C library
// until its listener is done with it, so that one the app never got to comes again.

import 'dart:async';
import 'dart:collection';
import 'dart:ffi';

import 'client.dart';
import 'message.dart';
import 'native.dart';

/// Reading stops while a listener is this far behind, which bounds the memory.
const _maxQueued = 1024;

final class Inbox {
  Inbox(this._client);

  final Client _client;
  var _suspensions = 0;

  late final messages = Feed._(this, 'message', readMessage);
  late final clicks = Feed._(this, 'opened', readMessage);
  late final presses = Feed._(this, 'pressed', readButtonPress);
  late final _feeds = <Feed<Object>>[messages, clicks, presses];

  bool get hasQueued => _feeds.any((feed) => feed._queue.isNotEmpty);

  /// Neither reads nor delivers while [body] runs.
  Future<void> suspend(Future<void> Function() body) async {
    _suspensions++;
    _reconcile();
    try {
      await body();
    } finally {
      _suspensions--;
      _reconcile();
      for (final feed in _feeds) {
        feed._schedule();
      }
    }
  }

  /// Forgets what was read but not delivered, without acknowledging it.
  void discard() {
    for (final feed in _feeds) {
      feed._queue
        ..forEach(gObjectUnref)
        ..clear();
      feed._full = false;
    }
  }

  void close() {
    for (final feed in _feeds) {
      feed._close();
    }
    _client.run(clientStopReceiving);
    discard();
  }

  /// Starting again also offers a new listener what had none.
  void _reconcile() {
    if (messages._closed) return;
    final listened = _feeds.where((feed) => feed._listener != null);
    final reading = _suspensions == 0 && listened.isNotEmpty && !listened.any((feed) => feed._full);
    _client.run(reading ? clientStartReceiving : clientStopReceiving);
  }
}

/// One kind of entry.
final class Feed<T extends Object> {
  Feed._(this._inbox, this._signal, this._read);

  final Inbox _inbox;
  final String _signal;
  final T Function(Ptr message) _read;
  final _queue = Queue<Ptr>();
  MultiStreamController<T>? _listener;
  int? _handler;

  /// What the listener was given last, while it is paused over that.
  Ptr? _current;
  var _full = false;
  var _scheduled = false;
  var _closed = false;

  late final Stream<T> stream = Stream.multi(_listen);

  void _listen(MultiStreamController<T> listener) {
    if (_listener != null) {
      listener.addError(
        StateError('This stream has a listener. Use asBroadcastStream() for more.'),
      );
    }
    if (_listener != null || _closed) return unawaited(listener.close());

    _listener =
        listener
          ..onResume = () {
            _settle();
            _schedule();
          }
          ..onCancel = () {
            _settle();
            _detach();
            _inbox._reconcile();
          };
    _handler = _inbox._client.connect(
      _signal,
      NativeCallable<Void Function(Ptr, Ptr, Ptr)>.isolateLocal(_enqueue),
    );
    _inbox._reconcile();
    _schedule();
  }

  void _enqueue(Ptr client, Ptr message, Ptr data) {
    messageHold(message);
    _queue.add(gObjectRef(message));
    _schedule();
    if (_queue.length < _maxQueued) return;
    _full = true;
    _inbox._reconcile();
  }

  void _schedule() {
    if (_scheduled || _queue.isEmpty) return;
    _scheduled = true;
    scheduleMicrotask(_deliver);
  }

  /// `await for` pauses its subscription while its body waits for something.
  void _deliver() {
    _scheduled = false;
    while (_queue.isNotEmpty && _inbox._suspensions == 0) {
      final listener = _listener;
      if (listener == null || listener.isPaused) return;

      final message = _current = _queue.removeFirst();
      listener.addSync(_read(message));
      if (!listener.isPaused) _settle();
    }
    if (!_full || _queue.isNotEmpty) return;
    _full = false;
    _inbox._reconcile();
  }

  void _settle() {
    final message = _current;
    if (message == null) return;
    _current = null;
    _inbox._client.run((client) => clientAcknowledge(client, message));
    gObjectUnref(message);
  }

  void _detach() {
    if (_handler case final handler?) _inbox._client.disconnect(handler);
    _handler = _listener = null;
  }

  void _close() {
    _closed = true;
    unawaited(_listener?.close());
    _detach();
    if (_current case final message?) gObjectUnref(message);
    _current = null;
  }
}
