// Moves values between Dart and C.

import 'dart:convert';
import 'dart:ffi';

import 'exception.dart';
import 'native.dart';

/// Owns the C memory and objects made for one call.
final class Scope {
  Scope._();

  static T run<T>(T Function(Scope scope) body) {
    final scope = Scope._();
    try {
      return body(scope);
    } finally {
      scope._memory.forEach(gFree);
      scope._objects.forEach(gObjectUnref);
    }
  }

  final _memory = <Ptr>[];
  final _objects = <Ptr>[];

  Pointer<T> allocate<T extends NativeType>(int bytes) {
    _memory.add(gMalloc0(bytes));
    return _memory.last.cast();
  }

  Ptr own(Ptr object) {
    if (object != nullptr) _objects.add(object);
    return object;
  }

  Ptr string(String? text) {
    if (text == null) return nullptr;
    if (text.contains('\x00')) {
      throw const PushRelayException(PushError.invalidArgument, 'A text has a NUL character.');
    }
    final bytes = utf8.encode(text);
    final copy = allocate<Uint8>(bytes.length + 1);
    copy.asTypedList(bytes.length).setAll(0, bytes);
    return copy.cast();
  }

  /// An array that ends with NULL.
  Ptr array(Iterable<Ptr> items) {
    final list = items.toList();
    final copy = allocate<Ptr>((list.length + 1) * sizeOf<Ptr>());
    for (final (index, item) in list.indexed) {
      copy[index] = item;
    }
    return copy.cast();
  }

  Ptr strings(Iterable<String> texts) => array(texts.map(string));

  /// Calls a function that takes a `GError **`, and throws what it puts there.
  T checked<T>(T Function(Ptr error) function, {PushError foreign = PushError.unknown}) {
    final ErrorOut error = allocate(sizeOf<Ptr>());
    final result = function(error.cast());
    if (error.value == nullptr) return result;

    final exception = readError(error.value, foreign: foreign);
    gErrorFree(error.value.cast());
    throw exception;
  }
}

/// [foreign] is the code for an error of GLib's own.
PushRelayException readError(Pointer<GError> error, {PushError foreign = PushError.unknown}) {
  final GError(:domain, :code, :message) = error.ref;
  final known = PushError.values[code.clamp(0, PushError.unknown.index)];
  return PushRelayException(domain == errorQuark() ? known : foreign, readString(message)!);
}

String? readString(Ptr text) =>
    text == nullptr ? null : utf8.decode(text.cast<Uint8>().asTypedList(strlen(text)));

List<String> readStrings(Ptr array) {
  final items = array.cast<Ptr>();
  return [for (var i = 0; items[i] != nullptr; i++) readString(items[i])!];
}

/// A dictionary becomes a map, and any other container a list. Types that the daemon does not use
/// become null.
Object? readVariant(Ptr variant) => switch (String.fromCharCode(gVariantClassify(variant))) {
  'b' => gVariantGetBoolean(variant) != 0,
  'u' => gVariantGetUint32(variant),
  'x' => gVariantGetInt64(variant),
  't' => gVariantGetUint64(variant),
  's' => readString(gVariantGetString(variant, nullptr)),
  'v' => _readChildren(variant).single,
  'a' when readString(gVariantGetTypeString(variant))!.startsWith('a{s') => <String, Object?>{
    for (final pair in _readChildren(variant).cast<List<Object?>>()) pair[0] as String: pair[1],
  },
  'a' || '(' || '{' => _readChildren(variant),
  _ => null,
};

List<Object?> _readChildren(Ptr variant) => List.generate(gVariantNChildren(variant), (index) {
  final child = gVariantGetChildValue(variant, index);
  final value = readVariant(child);
  gVariantUnref(child);
  return value;
});
