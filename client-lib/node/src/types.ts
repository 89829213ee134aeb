// The public types. Those in the first part have the names and shapes of the `appwrite` package's.

import type { AccountOptions, RelaySubscribeOptions } from './keys.js';

export type {
  AccountOptions,
  RelaySubscribeOptions,
  SetSubscriptionsOptions,
  State,
  Status,
  TopicStatus,
} from './keys.js';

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

/** @internal */
export function toNames(topics: TopicName | TopicName[]): string[] {
  return [...new Set([topics].flat().map((topic) => topic.toString()))];
}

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
  /** The SDK's class has none, and needs none: it stores nothing. */
  signOut?(): Promise<void>;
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

export interface PushOptions extends AccountOptions {
  /** The name of the app's desktop file without `.desktop`; `ID/profile` for several accounts. */
  app: string;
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

/** @internal */
export function toMatch(match: Match): Match {
  return { ...match, topics: match.topics && toNames(match.topics) };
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
