/// Appwrite Push for Linux desktop apps, through the Push Relay daemon.
library;

export 'src/exception.dart' show PushError, PushRelayException;
export 'src/message.dart' show ButtonPress, PushMessage;
export 'src/options.dart' show NotificationButton, PushAccount, PushMatch, SubscribeOptions;
export 'src/relay.dart' show PushRelay;
export 'src/status.dart' show PushState, PushStatus, TopicState, TopicStatus;
