// The public types. Those in the first part have the names and shapes of the `appwrite` package's.

export interface PushMessage {
  topic: string;
  /** The payload as text. */
  data: string;
  payload: Uint8Array;
  qos: number;
}

export type MessageCallback = (message: PushMessage) => void | Promise<void>;

export interface PushNotificationOpened {
  topic: string;
  /** The object under `data` in the payload, or `{}`. */
  data: Record<string, unknown>;
}

export interface SubscribeOptions {
  /** Show notifications. By default true for the user's own topic, and false for named ones. */
  background?: boolean;
  /** The title of a notification whose message has none. */
  title?: string;
  /** Have the broker replay what was missed (QoS 1). True by default. */
  retry?: boolean;
}

export interface PushSubscription {
  unsubscribe(): void;
  update(options: SubscribeOptions): void;
}

/** A topic's name, or a `Topic` of the `appwrite` package. */
export type TopicName = string | { path(levels: string[]): unknown; toString(): string };

/** What this package reads of the `appwrite` package's `Client`. */
export interface AppwriteClient {
  config: {
    endpoint: string;
    project: string;
    endpointPush?: string;
    pushClientId?: string;
    jwt?: string;
    session?: string;
    cookie?: string;
  };
}

/** What both `Push` classes can do: the type of a variable that holds either. */
export interface PushService {
  onOpen(callback: () => void): this;
  onClose(callback: () => void): this;
  onError(callback: (error: Error) => void): this;
  subscribe(callback: MessageCallback, options?: SubscribeOptions): Promise<PushSubscription>;
  subscribe(
    topics: TopicName | TopicName[],
    callback: MessageCallback,
    options?: SubscribeOptions,
  ): Promise<PushSubscription>;
  getInitialNotification(): Promise<PushNotificationOpened | null>;
  onNotificationOpened(callback: (opened: PushNotificationOpened) => void): () => void;
  close(): void;
}

// Push Relay's own.

export type ErrorCode =
  | 'AccessDenied'
  | 'Cancelled'
  | 'InvalidArgument'
  | 'LimitExceeded'
  | 'NotAuthorized'
  | 'NotSignedIn'
  | 'NotSupported'
  | 'StorageFailed'
  | 'TimedOut'
  | 'TopicDenied'
  | 'Unavailable'
  | 'Unreachable'
  | (string & {});

/** Where to connect, and as whom. What is given here overrides the `Client`. */
export interface AccountOptions {
  endpoint?: string;
  pushEndpoint?: string;
  project?: string;
  jwt?: string;
  session?: string;
  /** With `password`, for a standard MQTT 5 broker. */
  username?: string;
  password?: string;
  clientId?: string;
  /** The id of the project's Appwrite push provider, on which the daemon then keeps a target. */
  provider?: string;
  /** Have the app started when its credential nears expiry or is refused. */
  wakeForCredential?: boolean;
}

export interface PushOptions extends AccountOptions {
  /** The app's id, such as `org.example.Shop`; `ID/profile` in an app with several accounts. */
  app: string;
}

/** The daemon remembers `wake`, `join` and `silentWithdraws` until they are given again. */
export interface RelaySubscribeOptions extends SubscribeOptions {
  /** Start the app when a message comes while it is closed. */
  wake?: boolean;
  /** First make the user a subscriber of the Messaging topics. Needs `provider`. */
  join?: boolean;
  /** Let a message with a tag, but no title or body, close the notification with that tag. */
  silentWithdraws?: boolean;
  /** False resolves without waiting for the broker, so that an app can start offline. */
  wait?: boolean;
}

export interface SetSubscriptionsOptions extends RelaySubscribeOptions {
  /** False keeps no messages for the app, where notifications are all that it wants. */
  inbox?: boolean;
}

export interface RelaySubscription extends PushSubscription {
  /** The topics, with the user's own spelt out. */
  readonly topics: string[];
  update(options: Omit<RelaySubscribeOptions, 'wait'>): void;
}

export interface RelayMessage extends PushMessage {
  /** When the daemon received it, in milliseconds since 1970. */
  received: number;
  contentType?: string;
  userProperties?: [name: string, value: string][];
}

export type RelayMessageCallback = (message: RelayMessage) => void | Promise<void>;

export interface Button {
  id: string;
  label: string;
  /** Also bring up the app, as a click does. */
  present?: boolean;
  /** Ask for a line of text, where the desktop can. */
  reply?: boolean;
  placeholder?: string;
}

export interface ButtonPress extends PushNotificationOpened {
  /** The button's `id`. */
  action: string;
  /** What the user typed. */
  reply?: string;
  message: RelayMessage;
}

/** Fits a message that has any of these. */
export interface Match {
  topics?: TopicName[];
  tags?: string[];
  messageIds?: string[];
}

/** A request to bring up the app. */
export interface Activation {
  /** Lets a window take the focus. */
  token?: string;
  /** What to open, if the desktop asked for that. */
  uris?: string[];
  /** The action of the desktop file, if the user chose one. */
  action?: string;
}

export type State =
  | 'signed-out'
  | 'idle'
  | 'connecting'
  | 'connected'
  | 'offline'
  | 'needs-credential'
  | (string & {});

export interface TopicStatus {
  state: 'pending' | 'active' | 'denied' | (string & {});
  qos: number;
  background: boolean;
  title: string;
  retry: boolean;
  inbox: boolean;
  wake: boolean;
  join: boolean;
  silentWithdraws: boolean;
}

/** What the daemon does not say, because it is older or the app is signed out, is empty. */
export interface Status {
  state: State;
  /** Why the app is in that state, for a person to read. */
  reason: string;
  url: string;
  endpoint: string;
  project: string;
  provider: string;
  userId: string;
  clientId: string;
  credentialStore: string;
  /** The state is `needs-credential` only for this, so the user need not log in again. */
  keyringLocked: boolean;
  expires: Date | null;
  /** How many entries wait in the inbox, and how many its limits have cost. */
  pending: number;
  dropped: number;
  /** When messages may last have been lost. An app whose data is older should fetch it again. */
  missed: Date | null;
  lastReceived: Date | null;
  muted: boolean;
  mutedUntil: Date | null;
  badge: number;
  /** The push target's id, and why the last REST call failed. */
  target: string;
  targetError: string;
  /** The name in the app's desktop file, and whether that file has gone. */
  name: string;
  uninstalled: boolean;
  subscriptions: Record<string, TopicStatus>;
}
