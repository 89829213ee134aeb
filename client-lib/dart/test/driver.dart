// Calls the package for tests/integration/test_dart_*.py. Each line of input is
// {id, command, values}, and is answered by {id, result} or {id, error}. What comes from a stream is
// printed as {event, value}. Nothing calls exit(), so a test sees whether the process can end.

import 'dart:async';
import 'dart:convert';
import 'dart:io';
import 'dart:isolate';

import 'package:push_relay/push_relay.dart';

late PushRelay relay;
final subscriptions = <String, StreamSubscription<Object>>{};
final gate = Completer<void>();

extension type Values(Map<String, Object?> map) {
  T get<T>(String key) => map[key] as T;
  List<String>? list(String key) => get<List<Object?>?>(key)?.cast();

  List<String> get topics => list('topics')!;

  PushAccount get account => PushAccount(
    endpoint: get('endpoint'),
    pushEndpoint: get('push-endpoint') ?? get('push_endpoint'),
    project: get('project'),
    session: get('session'),
    jwt: get('jwt'),
    username: get('username'),
    password: get('password'),
    clientId: get('clientId'),
    provider: get('provider'),
    wakeForCredential: get('wakeForCredential'),
  );

  SubscribeOptions get options => SubscribeOptions(
    notifications: get('notifications'),
    title: get('title'),
    retry: get('retry'),
    inbox: get('inbox'),
    wake: get('wake'),
    join: get('join'),
    silentWithdraws: get('silentWithdraws'),
    wait: get('wait'),
  );

  PushMatch get match =>
      PushMatch(topics: list('topics'), tags: list('tags'), messageIds: list('messageIds'));

  NotificationButton get button => NotificationButton(
    get('id'),
    get('label'),
    present: get('present'),
    reply: get('reply'),
    placeholder: get('placeholder'),
  );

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
  final PushStatus s => {
    'state': s.state, 'reason': s.reason, 'url': s.url, 'project': s.project, //
    'userId': s.userId, 'clientId': s.clientId, 'credentialStore': s.credentialStore,
    'expires': s.expires, 'pending': s.pending, 'dropped': s.dropped, 'missed': s.missed,
    'lastReceived': s.lastReceived, 'muted': s.muted, 'mutedUntil': s.mutedUntil,
    'badge': s.badge, 'target': s.target, 'targetError': s.targetError, 'name': s.name,
    'uninstalled': s.uninstalled, 'subscriptions': s.subscriptions, 'endpoint': s.endpoint,
    'provider': s.provider, 'keyringLocked': s.keyringLocked,
  },
  final TopicStatus t => {
    'state': t.state, 'qos': t.qos, 'notifications': t.notifications, 'title': t.title, //
    'retry': t.retry, 'inbox': t.inbox, 'clicks': t.clicks, 'wake': t.wake, 'join': t.join,
    'silentWithdraws': t.silentWithdraws,
  },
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
    await relay.status();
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
