// Calls to push-relayd on behalf of one app: their dictionaries, the status, and errors that say
// what to do.

import { DBusError, type Message, Variant } from '@jellybrick/dbus-next';

import { Bus, type BusHandlers, type Call, DBUS, type Target } from './bus.js';
import { PushRelayError, asError } from './errors.js';
import { type Status, toKey, toStatus } from './keys.js';

const NAME = 'org.pushrelay.Relay1';
const RELAY: Target = { destination: NAME, path: '/org/pushrelay/Relay1', interface: NAME };
const PROPERTIES: Target = { ...RELAY, interface: 'org.freedesktop.DBus.Properties' };
const RELAY_ERROR = 'org.pushrelay.Error.';
const BUS_ERROR = 'org.freedesktop.DBus.Error.';

/** Well above the 20 seconds within which the daemon answers `Subscribe`. */
const CALL_TIMEOUT_MS = 90_000;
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
  onMethodCall?: BusHandlers['onMethodCall'];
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
      if (!left || call.noStart || attempt === MAX_ATTEMPTS) throw translate(error, call.member);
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

  /** The daemon sends its signals to a connection once that has made a call. */
  constructor(
    readonly app: string,
    events?: DaemonEvents,
  ) {
    this.bus = new Bus(
      events && {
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

  /** Resolves to the method's result. */
  call(method: Method, ...values: unknown[]): Promise<unknown> {
    return this.#send(method, values, { timeout: CALL_TIMEOUT_MS });
  }

  /** A call that waits for the broker, and that `bus.interrupt` gives up. */
  callInterruptibly(method: Method, ...values: unknown[]): Promise<unknown> {
    return this.#send(method, values, { timeout: CALL_TIMEOUT_MS, interruptible: true });
  }

  /**
   * For what no caller waits on. It never starts the daemon, or one that dies soon after its start
   * would be started again without a pause.
   */
  callIfRunning(method: Method, ...values: unknown[]): Promise<unknown> {
    return this.#send(method, values, { timeout: CALL_TIMEOUT_MS, noStart: true });
  }

  async getStatus(mayStart = true): Promise<Status> {
    return toStatus(await (mayStart ? this.call('GetStatus') : this.callIfRunning('GetStatus')));
  }

  /** Has the bus start the daemon if need be. The next call tells of a failure. */
  async start(): Promise<void> {
    const call = { target: DBUS, member: 'StartServiceByName', signature: 'su', body: [NAME, 0] };
    await this.bus.call(call).catch(() => undefined);
  }

  /** Reads the inbox. A `timeout` of -1 waits until there are entries, or `bus.disconnect()`. */
  async receive(options: { after: number; timeout: number; presses: boolean }): Promise<Entry[]> {
    return (await this.#send('Receive', [toDictionary(options)], { noStart: true })) as Entry[];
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

/** Keys and types are the daemon's to check. */
export function toDictionary(values: object): Dictionary {
  const dictionary: Dictionary = {};

  for (const [key, value] of Object.entries(values) as [string, unknown][]) {
    if (value === undefined || value === null) continue;
    dictionary[toKey(key)] = new Variant(signatureOf(key, value), value);
  }
  return dictionary;
}
