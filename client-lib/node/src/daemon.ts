// Calls to push-relayd on behalf of one app: their dictionaries, the status, and errors that say
// what to do.

import { DBusError, type Message, Variant } from '@jellybrick/dbus-next';

import { Bus, type BusHandlers, type Call, type Target } from './bus.js';
import { PushRelayError, asError } from './errors.js';
import type { Status, TopicStatus } from './types.js';

const NAME = 'org.pushrelay.Relay1';
const RELAY: Target = { destination: NAME, path: '/org/pushrelay/Relay1', interface: NAME };
const PROPERTIES: Target = { ...RELAY, interface: 'org.freedesktop.DBus.Properties' };
const RELAY_ERROR = 'org.pushrelay.Error.';
const BUS_ERROR = 'org.freedesktop.DBus.Error.';

/** Well above the 20 seconds within which the daemon answers `Subscribe`. */
const CALL_TIMEOUT_MS = 60_000;
const PROBE_TIMEOUT_MS = 10_000;
const MAX_ATTEMPTS = 3;

/** What follows the app's id in each method's signature. */
const SIGNATURES = {
  Acknowledge: 'at',
  EndSession: '',
  GetStatus: '',
  MuteFor: 'u',
  Receive: 'a{sv}',
  SetActions: 'saa{sv}',
  SetBadge: 'u',
  SetFocused: 'b',
  SetMuted: 'b',
  SetSubscriptions: 'asa{sv}',
  SetVisible: 'a{sv}',
  SignIn: 'a{sv}',
  SignOut: '',
  Subscribe: 'asa{sv}',
  Unsubscribe: 'as',
  Withdraw: 's',
  WithdrawMatching: 'a{sv}',
};

export type Method = keyof typeof SIGNATURES;

export type Entry = [
  id: bigint,
  topic: string,
  text: string,
  qos: number,
  received: bigint,
  extra: Dictionary,
];

export interface DaemonEvents {
  /** One of the daemon's signals, with the arguments after the app's id. */
  onSignal(name: string, values: unknown[]): void;
  /** A new process has taken the daemon's name. */
  onStarted(): void;
  onMethodCall: BusHandlers['onMethodCall'];
}

function translate(cause: unknown, method: string): PushRelayError {
  if (cause instanceof PushRelayError) return cause;

  const { message } = asError(cause);
  // What remains beside error replies is a value that does not fit its D-Bus type.
  if (!(cause instanceof DBusError)) {
    return new PushRelayError('InvalidArgument', `Bad argument for ${method}: ${message}`);
  }
  if (cause.type.startsWith(RELAY_ERROR)) {
    return new PushRelayError(cause.type.slice(RELAY_ERROR.length), message);
  }
  if (cause.type === `${BUS_ERROR}UnknownMethod`) {
    const text = `The installed Push Relay is too old for ${method}. Upgrade it.`;
    return new PushRelayError('NotSupported', text);
  }

  const advice = `Is it installed? A Flatpak needs --talk-name=${NAME}.`;
  const text = `The Push Relay daemon cannot be reached (${message}). ${advice}`;
  return new PushRelayError('Unavailable', text, { cause });
}

/** Repeats a call whose daemon left without answering. Every method is safe to repeat. */
async function send(bus: Bus, call: Call): Promise<unknown> {
  for (let attempt = 1; ; attempt++) {
    try {
      return (await bus.call(call))[0];
    } catch (error) {
      const left = error instanceof DBusError && error.type === `${BUS_ERROR}NoReply`;
      if (!left || attempt === MAX_ATTEMPTS) throw translate(error, call.member);
    }
  }
}

export async function getInterfaceVersion(bus: Bus): Promise<number> {
  const body = [NAME, 'InterfaceVersion'];
  const timeout = PROBE_TIMEOUT_MS;
  const reply = await send(bus, {
    target: PROPERTIES,
    member: 'Get',
    signature: 'ss',
    body,
    timeout,
  });
  return (reply as Variant<number>).value;
}

export class Daemon {
  readonly bus: Bus;

  /** Without `events`, the connection gets no signals. */
  constructor(
    readonly app: string,
    events?: DaemonEvents,
  ) {
    this.bus = new Bus(
      events && {
        matchRules: [`type='signal',sender='${NAME}',interface='${NAME}',arg0='${app}'`],
        peer: {
          name: NAME,
          onSignal: ({ interface: name, member, body }: Message) => {
            if (name === NAME && body[0] === app) events.onSignal(member, body.slice(1));
          },
          onStarted: () => {
            events.onStarted();
          },
        },
        onMethodCall: events.onMethodCall,
      },
    );
  }

  /** Resolves to the method's result. Of `values`, a dictionary comes last. */
  async call(method: Method, ...values: unknown[]): Promise<unknown> {
    const options = Object(values.at(-1)) as Dictionary;
    const interruptible = method === 'Subscribe' && options.wait?.value !== false;

    return this.#send(method, values, { timeout: CALL_TIMEOUT_MS, interruptible });
  }

  /** Reads the inbox. A `timeout` of -1 waits until there are entries, or `bus.disconnect()`. */
  async receive(options: { after: number; limit: number; timeout: number }): Promise<Entry[]> {
    return (await this.#send('Receive', [toDictionary(options)])) as Entry[];
  }

  #send(member: Method, values: unknown[], how?: Partial<Call>): Promise<unknown> {
    const signature = `s${SIGNATURES[member]}`;
    return send(this.bus, {
      target: RELAY,
      member,
      signature,
      body: [this.app, ...values],
      ...how,
    });
  }
}

export type Dictionary = Record<string, Variant>;

function signatureOf(key: string, value: unknown): string {
  if (typeof value === 'boolean') return 'b';
  if (typeof value === 'string') return 's';
  if (Number.isInteger(value)) return 'x';
  if (Array.isArray(value)) return 'as';
  throw new PushRelayError('InvalidArgument', `The option "${key}" has the wrong type.`);
}

/** `pushEndpoint` becomes `push-endpoint`. Keys and types are the daemon's to check. */
export function toDictionary(values: object): Dictionary {
  const dictionary: Dictionary = {};

  for (const [key, value] of Object.entries(values) as [string, unknown][]) {
    if (value === undefined || value === null) continue;
    const name = key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    dictionary[name] = new Variant(signatureOf(key, value), value);
  }
  return dictionary;
}

const text = (values: Dictionary, key: string): string =>
  (values[key]?.value as string | undefined) ?? '';
const flag = (values: Dictionary, key: string): boolean => values[key]?.value === true;
const count = (values: Dictionary, key: string): number => Number(values[key]?.value ?? 0);
const date = (milliseconds: number): Date | null => (milliseconds ? new Date(milliseconds) : null);

function toTopicStatus(values: Dictionary): TopicStatus {
  return {
    state: text(values, 'state'),
    qos: count(values, 'qos'),
    background: flag(values, 'notify'),
    title: text(values, 'title'),
    retry: flag(values, 'retry'),
    inbox: flag(values, 'inbox'),
    wake: flag(values, 'wake'),
    join: flag(values, 'join'),
    silentWithdraws: flag(values, 'silent-withdraws'),
  };
}

export function toStatus(reply: unknown): Status {
  const values = reply as Dictionary;
  const topics = (values.subscriptions?.value ?? {}) as Record<string, Dictionary>;

  return {
    state: text(values, 'state'),
    reason: text(values, 'reason'),
    url: text(values, 'url'),
    endpoint: text(values, 'endpoint'),
    project: text(values, 'project'),
    provider: text(values, 'provider'),
    userId: text(values, 'user-id'),
    clientId: text(values, 'client-id'),
    credentialStore: text(values, 'credential-store'),
    keyringLocked: flag(values, 'keyring-locked'),
    expires: date(count(values, 'expires') * 1000),
    pending: count(values, 'pending'),
    dropped: count(values, 'dropped'),
    missed: date(count(values, 'missed') / 1000),
    lastReceived: date(count(values, 'last-received') / 1000),
    muted: flag(values, 'muted'),
    mutedUntil: date(count(values, 'muted-until') * 1000),
    badge: count(values, 'badge'),
    target: text(values, 'target'),
    targetError: text(values, 'target-error'),
    name: text(values, 'name'),
    uninstalled: flag(values, 'uninstalled'),
    subscriptions: Object.fromEntries(
      Object.entries(topics).map(([topic, options]) => [topic, toTopicStatus(options)]),
    ),
  };
}
