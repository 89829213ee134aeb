/// Appwrite Push for Linux desktop apps, through the Push Relay daemon.
library;

export 'src/exception.dart' show PushError, PushRelayException;
export 'src/keys.dart'
    show
        NotificationButton,
        PushAccount,
        PushMatch,
        PushState,
        PushStatus,
        SubscribeOptions,
        TopicState,
        TopicStatus;
export 'src/message.dart' show ButtonPress, PushMessage;
export 'src/relay.dart' show PushRelay;
