// A PushRelayClient of the C library: its life, its asynchronous calls and its signals.

import 'dart:ffi';

import 'exception.dart';
import 'main_context.dart';
import 'native.dart';
import 'values.dart';

const _sessionBus = 2;

/// Turns the result of a `_finish` function into a Dart value.
typedef Finish<T> = T Function(Scope scope, String function, Ptr client, Ptr result, Ptr error);

int finishWithInt(Scope scope, String function, Ptr client, Ptr result, Ptr error) =>
    library.lookupFunction<Int Function(Ptr, Ptr, Ptr), int Function(Ptr, Ptr, Ptr)>(function)(
      client,
      result,
      error,
    );

/// For a function that returns a pointer, which [read] must also free.
Finish<T?> finishWith<T>(T Function(Scope scope, Ptr value) read) => (
  scope,
  function,
  client,
  result,
  error,
) {
  final finish = library.lookupFunction<Ptr Function(Ptr, Ptr, Ptr), Ptr Function(Ptr, Ptr, Ptr)>(
    function,
  );
  final value = finish(client, result, error);
  return value == nullptr ? null : read(scope, value);
};

final class Client implements Finalizable {
  Client._(this._pointer) {
    _context.hold();
    _open.add(this);
    _disposer.attach(this, _pointer, detach: this);
  }

  /// Runs when the isolate is killed with the client open, as by a hot restart. The process stays
  /// on the bus, so the daemon would otherwise keep the focus, what is visible and the presses.
  static final _disposer = NativeFinalizer(library.lookup('g_object_run_dispose'));

  /// Keeps the garbage collector from running that.
  static final _open = <Client>{};

  static Future<Client> open(String app) async {
    // Making a client waits for the session bus, unless the process is on it already.
    final bus = await MainContext.instance.call(
      (scope, callback, data) => gBusGet(_sessionBus, nullptr, callback, data),
      (scope, result) {
        try {
          return scope.checked((error) => gBusGetFinish(result, error));
        } on PushRelayException catch (error) {
          final message = 'Push Relay needs the D-Bus session bus: ${error.message}';
          throw PushRelayException(PushError.unavailable, message);
        }
      },
    );
    return MainContext.instance.run((scope) {
      scope.own(bus);
      return Client._(scope.checked((error) => clientNew(scope.string(app), error)));
    });
  }

  final _context = MainContext.instance;
  final _cancellable = gCancellableNew();
  final _handlers = <int, NativeCallable<Function>>{};
  final Ptr _pointer;
  var _closed = false;

  /// Calls a function of the client that does not wait.
  T run<T>(T Function(Ptr client) body) {
    _checkOpen();
    return _context.run((_) => body(_pointer));
  }

  /// Calls `push_relay_client_NAME`, and its `_finish`. An integer among the [arguments] is given
  /// as a pointer, since both travel in the same registers.
  Future<T> call<T>(String name, Finish<T> finish, [List<Ptr> Function(Scope)? arguments]) {
    final function = 'push_relay_client_$name';

    _checkOpen();
    return _context.call(
      (scope, callback, data) =>
          _invoke(function, [_pointer, ...?arguments?.call(scope), _cancellable, callback, data]),
      (scope, result) => scope.checked(
        (error) => finish(scope, '${function}_finish', _pointer, result, error),
        foreign: PushError.cancelled,
      ),
    );
  }

  /// [handler] takes the client, the signal's arguments and a last pointer, and must not run the
  /// app's code. Returns an id for [disconnect].
  int connect(String signal, NativeCallable<Function> handler) {
    _checkOpen();
    final function = handler.nativeFunction.cast<Void>();
    final id = Scope.run(
      (scope) => gSignalConnectData(_pointer, scope.string(signal), function, nullptr, nullptr, 0),
    );
    _handlers[id] = handler..keepIsolateAlive = false;
    return id;
  }

  void disconnect(int id) {
    gSignalHandlerDisconnect(_pointer, id);
    _handlers.remove(id)!.close();
  }

  /// Calls that are under way end as cancelled, and keep the C object until then.
  void close() {
    _disposer.detach(this);
    _open.remove(this);
    _handlers.keys.toList().forEach(disconnect);
    run((client) {
      gCancellableCancel(_cancellable);
      gObjectUnref(_cancellable);
      gObjectUnref(client);
    });
    _closed = true;
    _context.release();
  }

  void _checkOpen() {
    if (_closed) throw StateError('This PushRelay is closed.');
  }
}

void _invoke(String name, List<Ptr> arguments) => switch (arguments) {
  [final a, final b, final c, final d] => library
      .lookupFunction<Void Function(Ptr, Ptr, Ptr, Ptr), void Function(Ptr, Ptr, Ptr, Ptr)>(name)(
    a,
    b,
    c,
    d,
  ),
  [final a, final b, final c, final d, final e] => library.lookupFunction<
    Void Function(Ptr, Ptr, Ptr, Ptr, Ptr),
    void Function(Ptr, Ptr, Ptr, Ptr, Ptr)
  >(name)(a, b, c, d, e),
  [final a, final b, final c, final d, final e, final f] => library.lookupFunction<
    Void Function(Ptr, Ptr, Ptr, Ptr, Ptr, Ptr),
    void Function(Ptr, Ptr, Ptr, Ptr, Ptr, Ptr)
  >(name)(a, b, c, d, e, f),
  [final a, final b, final c, final d, final e, final f, final g] => library.lookupFunction<
    Void Function(Ptr, Ptr, Ptr, Ptr, Ptr, Ptr, Ptr),
    void Function(Ptr, Ptr, Ptr, Ptr, Ptr, Ptr, Ptr)
  >(name)(a, b, c, d, e, f, g),
  _ => throw ArgumentError.value(arguments.length, 'arguments'),
};
