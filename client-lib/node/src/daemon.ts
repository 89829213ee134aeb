// Calls to push-relayd on behalf of one app, with errors that say what to do.

import { DBusError, type Message, type Variant } from '@jellybrick/dbus-next';

import { Bus, type BusHandlers, type Call, type Target } from './bus';
import { type Dictionary, toDictionary } from './dictionary';
import { PushRelayError, asError, hasCode } from './errors';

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
const VERSION_2_KEYS = ['provider', 'join', 'silent-withdraws'];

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

function notSupported(feature: string): PushRelayError {
  const text = `The installed Push Relay is too old for ${feature}. Upgrade it.`;
  return new PushRelayError('NotSupported', text);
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
  if (cause.type === `${BUS_ERROR}UnknownMethod`) return notSupported(method);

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

    try {
      return await this.#send(method, values, { timeout: CALL_TIMEOUT_MS, interruptible });
    } catch (error) {
      throw await this.#explain(error, options);
    }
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

  /** To a version 1 daemon, a newer key is just an unknown one. */
  async #explain(error: unknown, options: Dictionary): Promise<unknown> {
    if (!hasCode(error, 'InvalidArgument')) return error;
    const key = VERSION_2_KEYS.find((name) => name in options);
    return key && (await getInterfaceVersion(this.bus)) < 2
      ? notSupported(`the option "${key}"`)
      : error;
  }
}
