// The keys of the daemon's dictionaries: their public types, and how they are sent and read. A new
// option or status key changes only this file.

import type { SubscribeOptions } from './types.js';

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

/** The daemon remembers `wake`, `join`, `silentWithdraws` and `muted` until they are given again. */
export interface RelaySubscribeOptions extends SubscribeOptions {
  /** Start the app when a message comes while it is closed. */
  wake?: boolean;
  /** First make the user a subscriber of the Messaging topics. Needs `provider`. */
  join?: boolean;
  /** Let a message with a tag, but no title or body, close the notification with that tag. */
  silentWithdraws?: boolean;
  /** The user's wish not to see the topic's notifications, which overrides `background`. */
  muted?: boolean;
  /** False keeps clicks from `onNotificationOpened` and `getInitialNotification`. */
  opened?: boolean;
  /** False resolves without waiting for the broker, so that an app can start offline. */
  wait?: boolean;
}

export interface SetSubscriptionsOptions extends RelaySubscribeOptions {
  /** False keeps no messages for the app, where notifications are all that it wants. */
  inbox?: boolean;
}

/** @internal The options that the daemon remembers until they are given again. */
export const REMEMBERED = ['wake', 'join', 'silentWithdraws', 'muted'] as const;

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
  opened: boolean;
  join: boolean;
  silentWithdraws: boolean;
  muted: boolean;
}

/** While the app is signed out, all but `state` is empty. */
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
  /** Tells sessions apart, and is no secret. */
  sessionId: string;
  credentialStore: string;
  /** The state is `needs-credential` only for this, so the user need not log in again. */
  keyringLocked: boolean;
  /** The state is `offline`, and this computer has no network. */
  machineOffline: boolean;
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

/** @internal `pushEndpoint` becomes `push-endpoint`, and the SDK's `background` is the daemon's `notify`. */
export function toKey(name: string): string {
  if (name === 'background') return 'notify';
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

type Readers<T> = { [Key in keyof T]: (value: unknown) => T[Key] };

const text = (value: unknown): string => (value as string | undefined) ?? '';
const flag = (value: unknown): boolean => value === true;
const count = (value: unknown): number => Number(value ?? 0);
const seconds = (value: unknown): Date | null => (value ? new Date(Number(value) * 1000) : null);
const microseconds = (value: unknown): Date | null =>
  value ? new Date(Number(value) / 1000) : null;

const TOPIC_KEYS: Readers<TopicStatus> = {
  state: text,
  qos: count,
  background: flag,
  title: text,
  retry: flag,
  inbox: flag,
  wake: flag,
  opened: flag,
  join: flag,
  silentWithdraws: flag,
  muted: flag,
};

const STATUS_KEYS: Readers<Status> = {
  state: text,
  reason: text,
  url: text,
  endpoint: text,
  project: text,
  provider: text,
  userId: text,
  clientId: text,
  sessionId: text,
  credentialStore: text,
  keyringLocked: flag,
  machineOffline: flag,
  expires: seconds,
  pending: count,
  dropped: count,
  missed: microseconds,
  lastReceived: microseconds,
  muted: flag,
  mutedUntil: seconds,
  badge: count,
  target: text,
  targetError: text,
  name: text,
  uninstalled: flag,
  subscriptions: (topics) =>
    Object.fromEntries(
      Object.entries(topics ?? {}).map(([topic, values]) => [topic, readTopic(values)]),
    ),
};

function makeReader<T>(readers: Readers<T>): (dictionary: unknown) => T {
  const fields = Object.entries<(value: unknown) => unknown>(readers).map(
    ([name, read]) => [name, toKey(name), read] as const,
  );

  return (dictionary) =>
    Object.fromEntries(
      fields.map(([name, key, read]) => [
        name,
        read((dictionary as Record<string, { value: unknown }>)[key]?.value),
      ]),
    ) as T;
}

const readTopic = makeReader(TOPIC_KEYS);
/** @internal */
export const toStatus = makeReader(STATUS_KEYS);
