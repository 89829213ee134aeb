// Prints the user's messages, beginning with those that came while it was not running.
// Usage: APPWRITE_SESSION=… dart listen.dart ENDPOINT PROJECT PUSH_ENDPOINT
import 'dart:io';

import 'package:push_relay/push_relay.dart';

Future<void> main(List<String> arguments) async {
  final [api, project, url] = arguments;
  final session = Platform.environment['APPWRITE_SESSION'];
  final account = PushAccount(endpoint: api, project: project, session: session, pushEndpoint: url);

  final relay = await PushRelay.open('org.example.Shop');
  await relay.signIn(account);
  print('listening to ${await relay.subscribeToUser()}');
  relay.onClick((message) => print('clicked ${message.data}'));
  relay.onMessage((message) => print('${message.topic} ${message.text}'));
}
