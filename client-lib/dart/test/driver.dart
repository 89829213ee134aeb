// Calls the package for the tests in tests/integration. Each line of input is
// {id, command, values}, and is answered by {id, result} or {id, error}. What comes from a stream is
// printed as {event, value}. Nothing calls exit(), so a test sees whether the process can end.

import 'dart:async';
import 'dart:convert';
import 'dart:io';
import 'dart:isolate';
import 'dart:mirrors';

import 'package:push_relay/push_relay.dart';

late PushRelay relay;
final subscriptions = <String, StreamSubscription<Object>>{};
final stops = <String, void Function()>{};
final gate = Completer<void>();

/// By reflection, so that a new key needs nothing here.
T make<T>(Map<String, Object?> values, {List<String> positional = const []}) =>
    reflectClass(T)
            .newInstance(
              Symbol.empty,
              [for (final key in positional) values[key]],
              {
                for (final MapEntry(:key, :value) in values.entries)
                  if (!positional.contains(key))
                    Symbol(key): value is List ? value.cast<String>() : value,
              },
            )
            .reflectee
        as T;

Map<String, Object?> getters(Object object) => {
  for (final member in reflect(object).type.declarations.values)
    if (member is MethodMirror && member.isGetter && !member.isPrivate)
      MirrorSystem.getName(member.simpleName):
          reflect(object).getField(member.simpleName).reflectee,
};

/// Has what the package reads of the `appwrite` package's client, and is as late with it.
class SdkClient {
  SdkClient(this.endPoint, this.config, Map<String, Object?> cookies) {
    Timer.run(() => cookieJar = Jar());
    Timer(const Duration(milliseconds: 120), () {
      cookies.forEach((name, value) => cookieJar.cookies.add(Cookie(name, value as String)));
    });
  }

  final String endPoint;
  final Map<String, String> config;
  late Jar cookieJar;
}

class Jar {
  final cookies = <Cookie>[];

  Future<List<Cookie>> loadForRequest(Uri uri) async => cookies;
}

/// What an app's own tests would write.
class FakeRelay implements PushRelay {
  @override
  Future<PushStatus> status() async => const PushStatus({'state': 'needs-credential', 'badge': 3});

  @override
  Object? noSuchMethod(Invocation invocation) => null;
}

extension type Values(Map<String, Object?> map) {
  T get<T>(String key) => map[key] as T;
  List<String>? list(String key) => get<List<Object?>?>(key)?.cast();

  List<String> get topics => list('topics')!;

  PushAccount get account => make(map);
  SubscribeOptions get options => make({...map}..remove('topics'));
  PushMatch get match => make(map);
  NotificationButton get button => make(map, positional: ['id', 'label']);

  List<NotificationButton> get buttons => [
    for (final each in get<List<Object?>>('buttons')) Values(each as Map<String, Object?>).button,
  ];
}

Object? plain(Object? value) => switch (value) {
  final PushMessage m => {
    'topic': m.topic, 'text': m.text, 'payload': m.payload, 'qos': m.qos, 'data': m.data, //
    'messageId': m.messageId, 'title': m.title, 'body': m.body, 'tag': m.tag,
    'received': m.received, 'contentType': m.contentType,
    'userProperties': [
      for (final (name, value) in m.userProperties) [name, value],
    ],
  },
  final ButtonPress p => {'button': p.button, 'reply': p.reply, 'message': p.message},
  PushStatus() || TopicStatus() => getters(value!),
  final PushRelayException e => {'code': e.code, 'message': e.message},
  final DateTime time => time.microsecondsSinceEpoch / Duration.microsecondsPerSecond,
  final Enum each => each.name,
  _ => {'code': '${value.runtimeType}', 'message': '$value'},
};

void emit(Map<String, Object?> record) => print(jsonEncode(record, toEncodable: plain));

void record(String event, Object? value) => emit({'event': event, 'value': value});

void listen(String name, {required bool closing}) {
  final Stream<Object> stream = switch (name) {
    'messages' => relay.messages,
    'clicks' => relay.clicks,
    'presses' => relay.presses,
    'statuses' => relay.statuses,
    'credentialExpiring' => relay.credentialExpiring,
    _ => relay.errors,
  };
  subscriptions[name] = stream.listen(
    (value) {
      record(name, value);
      if (closing) unawaited(relay.close());
    },
    onError: (Object error) => record('streamError', error),
    onDone: () => record('done', name),
  );
}

/// With `stalls` the callback waits for `release`, and with `fails` it then throws.
void setCallback(String name, Values v) {
  Future<void> callback(Object entry) async {
    record(name, entry);
    if (v.get<bool?>('stalls') ?? false) await gate.future;
    if (v.get<bool?>('fails') ?? false) throw Exception('The app is offline.');
  }

  stops[name] = switch (name) {
    'messages' => relay.onMessage(callback),
    'clicks' => relay.onClick(callback),
    _ => relay.onPress(callback),
  };
}

Future<void> signInFromClient(Values v) async {
  final config = v.get<Map<String, Object?>>('config').cast<String, String>();
  final client = SdkClient(v.get('endpoint'), config, v.get('cookies'));
  if (v.get<bool?>('settled') ?? false)
    await Future<void>.delayed(const Duration(milliseconds: 121));
  await relay.signIn(await PushAccount.fromClient(client, provider: v.get('provider')));
}

/// Handles messages in a loop whose body waits for `release`.
Future<void> loop() async {
  await for (final message in relay.messages) {
    record('messages', message);
    await gate.future;
  }
}

/// Opens a client in an isolate, and kills that with the client open, as a hot restart does.
Future<void> killIsolate(String app) async {
  final port = ReceivePort();
  final events = StreamIterator(port);
  final isolate = await Isolate.spawn(onExit: port.sendPort, (SendPort ready) async {
    final relay = await PushRelay.open(app);
    relay.messages.listen((_) {});
    relay.setFocused(true);
    await relay.setVisible(const PushMatch(topics: ['users/alice']));
    ready.send(true);
    // So that replies are under way at the end.
    for (;;) {
      await relay.status();
    }
  }, port.sendPort);

  await events.moveNext();
  isolate.kill();
  await events.moveNext();
  await events.cancel();
}

Future<Object?> run(String command, Values v) async {
  switch (command) {
    case 'isAvailable':
      return PushRelay.isAvailable(version: v.get<int?>('version') ?? 1);
    case 'open':
      relay = await PushRelay.open(v.get('app'));
    case 'subscribeToUser':
      return relay.subscribeToUser(v.options);
    case 'status':
      return relay.status();
    case 'first':
      return relay.messages.first;
    case 'listen':
      listen(v.get('stream'), closing: v.get<bool?>('closing') == true);
    case 'on':
      setCallback(v.get('stream'), v);
    case 'off':
      stops[v.get<String>('stream')]!();
    case 'fake':
      return FakeRelay().status();
    case 'loop':
      unawaited(loop());
    case 'release':
      gate.complete();
    case 'setFocused':
      relay.setFocused(v.get('focused'));
    case 'ping':
      break;
    default:
      await runForEffect(command, v);
  }
  return null;
}

Future<void> runForEffect(String command, Values v) => switch (command) {
  'signIn' => relay.signIn(v.account),
  'signInFromClient' => signInFromClient(v),
  'drained' => relay.drained,
  'signOut' => relay.signOut(),
  'endSession' => relay.endSession(),
  'subscribe' => relay.subscribe(v.topics, v.options),
  'setSubscriptions' => relay.setSubscriptions(v.topics, v.options),
  'unsubscribe' => relay.unsubscribe(v.topics),
  'unsubscribeFromUser' => relay.unsubscribeFromUser(),
  'setButtons' => relay.setButtons(v.buttons, category: v.get('category') ?? ''),
  'setVisible' => relay.setVisible(v.map.isEmpty ? null : v.match),
  'withdraw' => relay.withdraw(v.get('tag')),
  'withdrawMatching' => relay.withdrawMatching(v.match),
  'withdrawAll' => relay.withdrawAll(),
  'setBadge' => relay.setBadge(v.get('count')),
  'setMuted' => relay.setMuted(v.get('muted')),
  'muteFor' => relay.muteFor(Duration(seconds: v.get('seconds'))),
  'flush' => relay.flush(),
  'close' => relay.close(),
  'cancel' => subscriptions[v.get<String>('stream')]!.cancel(),
  'killIsolate' => killIsolate(v.get('app')),
  _ => throw ArgumentError.value(command),
};

void main() {
  stdin.transform(utf8.decoder).transform(const LineSplitter()).listen((line) async {
    final request = Values(jsonDecode(line) as Map<String, Object?>);
    final id = request.get<int>('id');
    try {
      emit({'id': id, 'result': await run(request.get('command'), Values(request.get('values')))});
    } catch (error) {
      emit({'id': id, 'error': error});
    }
  });
}
