import 'push-relay/preload';
