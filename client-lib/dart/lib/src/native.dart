// The functions of libpush-relay and GLib that the package calls. Each is looked up at its first
// use, so that importing the package is harmless on any system.

import 'dart:ffi';
import 'dart:io';

import 'exception.dart';

const _name = 'libpush-relay.so.1';

typedef Ptr = Pointer<Void>;
typedef ErrorOut = Pointer<Pointer<GError>>;

final class GError extends Struct {
  @Uint32()
  external int domain;
  @Int()
  external int code;
  external Ptr message;
}

/// GLib's symbols are found through it too.
final DynamicLibrary library = _open();

DynamicLibrary _open() {
  // client.dart passes integers as pointers.
  if (!Platform.isLinux || sizeOf<Ptr>() != 8) {
    throw const PushRelayException(PushError.notInstalled, 'This package needs 64-bit Linux.');
  }
  // Where a Flutter app keeps the libraries that it carries.
  final carried = File('${File(Platform.resolvedExecutable).parent.path}/lib/$_name');
  final DynamicLibrary opened;
  try {
    opened = DynamicLibrary.open(carried.existsSync() ? carried.path : _name);
  } on ArgumentError catch (error) {
    throw PushRelayException(PushError.notInstalled, 'Install libpush-relay. ${error.message}');
  }
  if (!opened.providesSymbol('push_relay_iterate_and_wake')) {
    const message = 'The installed libpush-relay is older than 0.3. Upgrade Push Relay.';
    throw const PushRelayException(PushError.notSupported, message);
  }
  return opened;
}

// Most functions have one of a few shapes, named here by result and arguments: P is a pointer,
// I a C int, S a size, L 64 bits and V nothing.

Ptr Function() _p(String name) => library.lookupFunction<Ptr Function(), Ptr Function()>(name);

Ptr Function(Ptr) pOfP(String name) =>
    library.lookupFunction<Ptr Function(Ptr), Ptr Function(Ptr)>(name);

Ptr Function(Ptr, Ptr) pOfPP(String name) =>
    library.lookupFunction<Ptr Function(Ptr, Ptr), Ptr Function(Ptr, Ptr)>(name);

Ptr Function(int) _pOfI(String name) =>
    library.lookupFunction<Ptr Function(Int), Ptr Function(int)>(name);

int Function(Ptr) _iOfP(String name) =>
    library.lookupFunction<Int Function(Ptr), int Function(Ptr)>(name);

int Function(Ptr) _sOfP(String name) =>
    library.lookupFunction<Size Function(Ptr), int Function(Ptr)>(name);

int Function(Ptr) _lOfP(String name) =>
    library.lookupFunction<Int64 Function(Ptr), int Function(Ptr)>(name);

void Function(Ptr) _vOfP(String name) =>
    library.lookupFunction<Void Function(Ptr), void Function(Ptr)>(name);

void Function(Ptr, Ptr) vOfPP(String name) =>
    library.lookupFunction<Void Function(Ptr, Ptr), void Function(Ptr, Ptr)>(name);

void Function(Ptr, int) vOfPI(String name) =>
    library.lookupFunction<Void Function(Ptr, Int), void Function(Ptr, int)>(name);

// Memory and objects

final gMalloc0 = library.lookupFunction<Ptr Function(Size), Ptr Function(int)>('g_malloc0');
final gFree = _vOfP('g_free');
final gStrfreev = _vOfP('g_strfreev');
final strlen = _sOfP('strlen');
final gErrorFree = _vOfP('g_error_free');
final gObjectRef = pOfP('g_object_ref');
final gObjectUnref = _vOfP('g_object_unref');
final gBytesGetData = pOfPP('g_bytes_get_data');
final gBytesGetSize = _sOfP('g_bytes_get_size');
final gCancellableNew = _p('g_cancellable_new');
final gCancellableCancel = _vOfP('g_cancellable_cancel');
final gSignalConnectData = library.lookupFunction<
  UnsignedLong Function(Ptr, Ptr, Ptr, Ptr, Ptr, Int),
  int Function(Ptr, Ptr, Ptr, Ptr, Ptr, int)
>('g_signal_connect_data');
final gSignalHandlerDisconnect = library
    .lookupFunction<Void Function(Ptr, UnsignedLong), void Function(Ptr, int)>(
      'g_signal_handler_disconnect',
    );
final gBusGet = library
    .lookupFunction<Void Function(Int, Ptr, Ptr, Ptr), void Function(int, Ptr, Ptr, Ptr)>(
      'g_bus_get',
    );
final gBusGetFinish = pOfPP('g_bus_get_finish');

// Variants

final gVariantClassify = _iOfP('g_variant_classify');
final gVariantGetTypeString = pOfP('g_variant_get_type_string');
final gVariantGetBoolean = _iOfP('g_variant_get_boolean');
final gVariantGetUint32 = library.lookupFunction<Uint32 Function(Ptr), int Function(Ptr)>(
  'g_variant_get_uint32',
);
final gVariantGetInt64 = _lOfP('g_variant_get_int64');
final gVariantGetUint64 = _lOfP('g_variant_get_uint64');
final gVariantGetString = pOfPP('g_variant_get_string');
final gVariantNChildren = _sOfP('g_variant_n_children');
final gVariantGetChildValue = library
    .lookupFunction<Ptr Function(Ptr, Size), Ptr Function(Ptr, int)>('g_variant_get_child_value');
final gVariantUnref = _vOfP('g_variant_unref');

// Main contexts

final gMainContextNewWithFlags = _pOfI('g_main_context_new_with_flags');
final gMainContextPushThreadDefault = _vOfP('g_main_context_push_thread_default');
final gMainContextPopThreadDefault = _vOfP('g_main_context_pop_thread_default');
final iterateAndWake = library.lookupFunction<
  Void Function(Ptr, Ptr, Ptr, Int64, Ptr),
  void Function(Ptr, Ptr, Ptr, int, Ptr)
>('push_relay_iterate_and_wake');

// libpush-relay. Its asynchronous calls are in client.dart, and its setters in keys.dart.

final errorQuark = library.lookupFunction<Uint32 Function(), int Function()>(
  'push_relay_error_quark',
);
final clientNew = pOfPP('push_relay_client_new');
final clientGetStatus = pOfP('push_relay_client_get_status');
final clientSetFocused = vOfPI('push_relay_client_set_focused');
final clientStartReceiving = _vOfP('push_relay_client_start_receiving');
final clientStopReceiving = _vOfP('push_relay_client_stop_receiving');
final clientAcknowledge = vOfPP('push_relay_client_acknowledge');
final clientDecline = vOfPP('push_relay_client_decline');
final accountNew = pOfPP('push_relay_account_new');
final buttonNew = pOfPP('push_relay_button_new');
final matchNew = _p('push_relay_match_new');
final optionsNew = _p('push_relay_options_new');
final statusGetVariant = pOfP('push_relay_status_get_variant');
final subscriptionGetTopics = pOfP('push_relay_subscription_get_topics');
final messageHold = _vOfP('push_relay_message_hold');
final messageGetTopic = pOfP('push_relay_message_get_topic');
final messageGetPayload = pOfP('push_relay_message_get_payload');
final messageGetQos = _iOfP('push_relay_message_get_qos');
final messageGetReceived = _lOfP('push_relay_message_get_received');
final messageGetContentType = pOfP('push_relay_message_get_content_type');
final messageGetUserProperties = pOfP('push_relay_message_get_user_properties');
final messageGetButton = pOfP('push_relay_message_get_button');
final messageGetReply = pOfP('push_relay_message_get_reply');
