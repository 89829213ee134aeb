// Runs a private GLib main context as part of the isolate's event loop.
//
// The isolate only ever iterates the context without blocking. The waiting is done by a thread of
// the C library, which then posts an event to the isolate. A second isolate could not do that as
// well: while blocked in C it takes up one of the VM's few slots for running isolates, and holds up
// a shutdown or a hot restart.

import 'dart:async';
import 'dart:ffi';
import 'dart:isolate';

import 'native.dart';
import 'values.dart';

/// Makes a context's wake-up descriptor ready for a new source even while no thread owns it.
const _ownerlessPolling = 1;

/// Room for a `Dart_CObject`, which means null when it is all zeros.
const _messageSize = 64;

final class MainContext implements Finalizable {
  MainContext._() {
    // Ends the waiting thread with the isolate.
    _canceller.attach(this, _cancellable);
    _iterate();
  }

  static final instance = MainContext._();
  static final _canceller = NativeFinalizer(library.lookup('g_cancellable_cancel'));

  final _context = gMainContextNewWithFlags(_ownerlessPolling);
  final _cancellable = gCancellableNew();
  final _nullMessage = gMalloc0(_messageSize);
  final _finishers = <int, void Function(Ptr result)>{};
  var _lastCall = 0;
  var _holds = 0;

  late final _onReady = RawReceivePort((Object? _) => _iterate())..keepIsolateAlive = false;
  late final _onFinished = NativeCallable<Void Function(Ptr, Ptr, Ptr)>.isolateLocal(
    (Ptr source, Ptr result, Ptr call) => _finishers.remove(call.address)!(result),
  )..keepIsolateAlive = false;

  /// Keeps the isolate alive until the matching [release].
  void hold() => _onReady.keepIsolateAlive = ++_holds > 0;

  void release() => _onReady.keepIsolateAlive = --_holds > 0;

  /// Runs [body] with the context as the thread's default. It cannot stay so for longer, because
  /// an isolate may be on another thread at its next event.
  T run<T>(T Function(Scope scope) body) {
    gMainContextPushThreadDefault(_context);
    try {
      return Scope.run(body);
    } finally {
      gMainContextPopThreadDefault(_context);
    }
  }

  /// Makes a future of a GIO-style pair of functions.
  Future<T> call<T>(
    void Function(Scope scope, Ptr callback, Ptr data) start,
    T Function(Scope scope, Ptr result) finish,
  ) {
    final completer = Completer<T>();
    final call = ++_lastCall;

    run((scope) => start(scope, _onFinished.nativeFunction.cast(), Pointer.fromAddress(call)));
    hold();
    _finishers[call] = (result) {
      release();
      try {
        completer.complete(Scope.run((scope) => finish(scope, result)));
      } on Exception catch (error, stack) {
        completer.completeError(error, stack);
      }
    };
    return completer.future;
  }

  /// One iteration for each event, so that the isolate's other events get their turns.
  ///
  /// Posting does nothing once the port's isolate has ended, whereas calling a `NativeCallable`
  /// then aborts the process.
  void _iterate() => iterateAndWake(
    _context,
    _cancellable,
    NativeApi.postCObject.cast(),
    _onReady.sendPort.nativePort,
    _nullMessage,
  );
}
