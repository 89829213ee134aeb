// Reads the `Client` of the `appwrite` package. That package needs Flutter, so this one cannot
// import it, and reaches its members by name.
// ignore_for_file: avoid_dynamic_calls

import 'dart:convert';

import 'exception.dart';
import 'keys.dart';

/// The SDK's login returns before its cookie is saved.
const _cookieTries = 20;
const _cookiePause = Duration(milliseconds: 50);

Future<PushAccount> readSdkClient(dynamic client, String? provider, bool? wakeForCredential) async {
  final Map<String, Object?> config;
  final String endpoint;
  try {
    config = client.config as Map<String, Object?>;
    endpoint = client.endPoint as String;
  } on NoSuchMethodError {
    const message = 'PushAccount.fromClient takes the Client of the appwrite package.';
    throw const PushRelayException(PushError.invalidArgument, message);
  }
  String? setting(String key) => config[key] == '' ? null : config[key] as String?;

  final project = setting('project');
  final jwt = setting('jwt') ?? setting('jWT');
  var session = setting('session') ?? await _readCookie(client, endpoint, project);
  for (var i = 0; i < _cookieTries && session == null && jwt == null; i++) {
    await Future<void>.delayed(_cookiePause);
    session = await _readCookie(client, endpoint, project);
  }
  if (session == null && jwt == null) {
    const message = 'The Appwrite client has no session. Log the user in first.';
    throw const PushRelayException(PushError.notSignedIn, message);
  }

  // A session lasts while the app is closed, but a JWT of someone else says who is meant.
  final useJwt =
      jwt != null &&
      (session == null ||
          _readClaim(jwt.split('.').elementAtOrNull(1), 'userId') != _readClaim(session, 'id'));
  return PushAccount(
    endpoint: endpoint,
    project: project,
    pushEndpoint: setting('endpointPush'),
    clientId: setting('pushClientId'),
    session: useJwt ? null : session,
    jwt: useJwt ? jwt : null,
    provider: provider,
    wakeForCredential: wakeForCredential,
  );
}

Future<String?> _readCookie(dynamic client, String endpoint, String? project) async {
  final dynamic jar;
  try {
    jar = client.cookieJar;
  } on Error {
    // A new client makes its jar in the background, and throws until then.
    return null;
  }
  for (final cookie in await jar.loadForRequest(Uri.parse(endpoint)) as Iterable<dynamic>) {
    if (cookie.name == 'a_session_$project' && cookie.value != '') return cookie.value as String;
  }
  return null;
}

/// A member of JSON in base64, which a cookie may have percent-encoded.
Object? _readClaim(String? encoded, String name) {
  try {
    final text = Uri.decodeComponent(encoded ?? '');
    final claims = jsonDecode(utf8.decode(base64.decode(base64.normalize(text))));
    return claims is Map<String, Object?> ? claims[name] : null;
  } on FormatException {
    return null;
  } on ArgumentError {
    return null;
  }
}
