// Runs a private GLib main context as part of the isolate's event loop.
//
// The isolate only ever iterates the context without blocking. The waiting is done by a GLib
// thread, which polls what the context would poll and then posts an event to the isolate. A second
// isolate could not do that as well: while blocked in C it takes up one of the VM's few slots for
// running isolates, and holds up a shutdown or a hot restart.

import 'dart:async';
import 'dart:ffi';
import 'dart:isolate';

import 'native.dart';
import 'values.dart';

/// Makes a context's wake-up descriptor ready for a new source even while no thread owns it.
const _ownerlessPolling = 1;

/// `DartApi` and `DartApiEntry` of the Dart SDK's dart_api_dl_impl.h.
final class _DartApi extends Struct {
  @Int()
  external int major;
  @Int()
  external int minor;
  external Pointer<_DartApiEntry> functions;
}

final class _DartApiEntry extends Struct {
  external Ptr name;
  external Ptr function;
}

/// `Dart_PostInteger (port, integer)` does nothing once the port's isolate has ended, whereas
/// calling a `NativeCallable` then aborts the process.
final Ptr _postInteger = () {
  var entry = NativeApi.initializeApiDLData.cast<_DartApi>().ref.functions;
  while (readString(entry.ref.name)! != 'Dart_PostInteger') {
    entry += 1;
  }
  return entry.ref.function;
}();

final class MainContext implements Finalizable {
  MainContext._() {
    final loop = gMainLoopNew(_waiter, 0);
    final run = library.lookup<Void>('g_main_loop_run');

    Scope.run((scope) => gThreadUnref(gThreadNew(scope.string('push-relay'), run, loop)));
    // Ends the thread with the isolate.
    _quitter.attach(this, loop);
    _iterate();
  }

  static final instance = MainContext._();
  static final _free = library.lookup<Void>('g_free');
  static final _sink = library.lookup<Void>('g_closure_sink');
  static final _quitter = NativeFinalizer(library.lookup('g_main_loop_quit'));

  final _context = gMainContextNewWithFlags(_ownerlessPolling);
  final _waiter = gMainContextNewWithFlags(0);
  final _waits = <Ptr>[];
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
  void _iterate() {
    for (final source in _waits) {
      gSourceDestroy(source);
      gSourceUnref(source);
    }
    _waits.clear();
    run((scope) {
      gMainContextIteration(_context, 0);
      _waitForContext(scope);
    });
  }

  void _waitForContext(Scope scope) {
    final priority = scope.allocate<Int>(sizeOf<Int>());
    final timeout = scope.allocate<Int>(sizeOf<Int>());

    gMainContextPrepare(_context, priority.cast());
    final count = gMainContextQuery(_context, priority.value, timeout, nullptr, 0);
    final fds = scope.allocate<GPollFD>(count * sizeOf<GPollFD>());
    gMainContextQuery(_context, priority.value, timeout, fds, count);

    if (timeout.value == 0) return _waitFor(gTimeoutSourceNew(0));
    if (timeout.value > 0) _waitFor(gTimeoutSourceNew(timeout.value));
    for (var i = 0; i < count; i++) {
      _waitFor(gUnixFdSourceNew(fds[i].fd, fds[i].events));
    }
  }

  /// Has the thread post to [_onReady] once, when [source] is ready.
  ///
  /// A closure's guard is called with its data and one more word, which fits [_postInteger]. The
  /// marshal and the second guard are required, and do nothing here. So the closure's result stays
  /// FALSE, which removes the source.
  void _waitFor(Ptr source) {
    final closure = gClosureNewSimple(4 * sizeOf<Ptr>(), nullptr); // sizeof (GClosure)
    final port = Ptr.fromAddress(_onReady.sendPort.nativePort);

    gClosureAddMarshalGuards(closure, port, _postInteger, nullptr, _free);
    gClosureSetMarshal(closure, _sink);
    gSourceSetClosure(source, closure);
    gSourceAttach(source, _waiter);
    _waits.add(source);
  }
}
