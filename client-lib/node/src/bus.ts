// A connection to the session bus that is open only while something needs it, so that an idle
// Push neither keeps its process alive nor leaks a socket.

import { type EventEmitter, once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { type NetConnectOpts, type Socket, connect } from 'node:net';
import { homedir } from 'node:os';

import {
  Message,
  type MessageBus,
  MessageFlag,
  MessageType,
  sessionBus,
} from '@jellybrick/dbus-next';

import { PushRelayError, asError } from './errors.js';

export interface Target {
  destination: string;
  path: string;
  interface: string;
}

export interface Call {
  target: Target;
  member: string;
  signature: string;
  body: unknown[];
  /** In milliseconds. */
  timeout?: number;
  /** Whether `Bus.interrupt` ends the wait for the reply. */
  interruptible?: boolean;
  /** Whether to fail rather than have the bus start the destination. */
  noStart?: boolean;
}

export interface BusHandlers {
  /** The one peer whose signals count, and the call for when a new process takes its name. */
  peer?: { name: string; onSignal(signal: Message): void; onStarted(): void };
  /** Returns the reply, or nothing for an unknown method. */
  onMethodCall?(call: Message): Message | undefined;
}

export const DBUS: Target = {
  destination: 'org.freedesktop.DBus',
  path: '/org/freedesktop/DBus',
  interface: 'org.freedesktop.DBus',
};

/** Electron sets the address to `disabled:` where it was not set. */
export function getGivenAddress(): string | undefined {
  const address = process.env.DBUS_SESSION_BUS_ADDRESS;
  return address && address !== 'disabled:' ? address : undefined;
}

/** Where `dbus-launch` has noted the bus of this X display. */
function readAutolaunchAddress(): string {
  const machine = readFileSync('/var/lib/dbus/machine-id', 'utf8').trim();
  const display = /:(\d+)/.exec(process.env.DISPLAY ?? '')?.[1] ?? '';
  const notes = readFileSync(`${homedir()}/.dbus/session-bus/${machine}-${display}`, 'utf8');
  return /^DBUS_SESSION_BUS_ADDRESS=['"]?([^'"\n]*)/m.exec(notes)?.[1] ?? '';
}

function findAddress(): string {
  const given = getGivenAddress();
  if (given) return given;

  const path = `${process.env.XDG_RUNTIME_DIR ?? `${homedir()}/.cache`}/bus`;
  const file = statSync(path, { throwIfNoEntry: false });
  if (file?.isSocket() && file.uid === process.geteuid?.()) {
    return `unix:path=${encodeURIComponent(path)}`;
  }
  if (process.env.DISPLAY) return 'autolaunch:';
  throw new Error('DBUS_SESSION_BUS_ADDRESS is not set');
}

/** Connects to the first of a list of addresses that answers. It never starts a bus. */
async function dial(addresses: string): Promise<Socket> {
  let failure: unknown = new Error('its address is empty');

  for (const address of addresses.split(';').filter(Boolean)) {
    try {
      if (address.startsWith('autolaunch:')) return await dial(readAutolaunchAddress());

      const pairs = [...address.matchAll(/[:,](\w+)=([^,]*)/g)];
      const { path, abstract, host, port, noncefile } = Object.fromEntries(
        pairs.map(([, key = '', value = '']) => [key, decodeURIComponent(value)]),
      );
      let place: NetConnectOpts;
      if (address.startsWith('unix:') && path) place = { path };
      else if (address.startsWith('unix:') && abstract) place = { path: `\0${abstract}` };
      else if (/^(nonce-)?tcp:/.test(address) && port) place = { host, port: Number(port) };
      else throw new Error(`"${address}" is no address of one`);

      // libuv used to pad the name with zeros, which makes it another.
      if (abstract && Number(process.versions.uv.split('.')[1]) < 48) {
        throw new Error('its address is abstract, which takes Node.js 22');
      }

      const nonce = noncefile && readFileSync(noncefile);
      const socket = connect(place);
      await once(socket, 'connect');
      if (nonce) socket.write(nonce);
      return socket;
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

/**
 * dbus-next has no public way to be given a socket, or to see it close, and it misreads addresses
 * that are escaped or in a list. package.json pins its version for this.
 */
interface BusInternals {
  _connection: { _wireStream(socket: Socket): void; on(event: 'end', listener: () => void): void };
}

/** One socket, from its opening to its end. */
class Connection {
  readonly #bus: MessageBus = sessionBus({ busAddress: 'none' });
  #socket?: Socket;
  readonly #pending = new Map<Call, (error: unknown) => void>();
  /** dbus-next would queue these itself, but then throws a bad argument at the event loop. */
  #unsent: (() => void)[] | null = [];
  closed = false;

  constructor(handlers: BusHandlers) {
    const lost = (cause: unknown): void => {
      const text = `Push Relay needs the D-Bus session bus: ${asError(cause).message}`;
      this.close(new PushRelayError('Unavailable', text, { cause }));
    };

    const transport = (this.#bus as unknown as BusInternals)._connection;
    const events = this.#bus as EventEmitter;
    const open = async (): Promise<void> => {
      this.#socket = await dial(findAddress());
      transport._wireStream(this.#socket);
      if (this.closed) this.#socket.destroy();
      else this.#socket.emit('connect');
    };

    // The first error is its giving up on the address "none".
    events.once('error', () => {
      events.on('error', lost);
      open().catch(lost);
    });
    transport.on('end', () => {
      lost('it closed the connection');
    });
    this.#bus.on('connect', () => {
      const unsent = this.#unsent ?? [];
      this.#unsent = null;
      for (const send of unsent) send();
    });
    if (handlers.peer) this.#follow(handlers.peer, lost);
    this.#bus.addMethodHandler((call) => {
      const reply = handlers.onMethodCall?.(call);
      if (reply) this.#bus.send(reply);
      return reply !== undefined;
    });
  }

  /** Any process can address a signal to us, so each is checked against the name's owner. */
  #follow(peer: NonNullable<BusHandlers['peer']>, lost: (cause: unknown) => void): void {
    const rule = `type='signal',sender='${DBUS.destination}',member='NameOwnerChanged',arg0='${peer.name}'`;
    const ask = new Message({ ...DBUS, member: 'GetNameOwner', signature: 's', body: [peer.name] });
    let owner: unknown;

    this.call({ target: DBUS, member: 'AddMatch', signature: 's', body: [rule] }).catch(lost);
    // The answer is read below, since its promise settles only after the signals that came with it.
    this.#unsent?.push(() => void this.#bus.call(ask).catch(() => undefined));
    this.#bus.on('message', (message) => {
      const fromBus = message.sender === DBUS.destination;
      const [first, , third] = message.body;

      if (message.type === (MessageType.METHOD_RETURN as number)) {
        if (fromBus && Number(message.replySerial) === ask.serial) owner = first;
      } else if (message.type === (MessageType.SIGNAL as number)) {
        if (message.sender === owner) peer.onSignal(message);
        if (!fromBus || message.member !== 'NameOwnerChanged' || first !== peer.name) return;
        owner = third;
        if (owner) peer.onStarted();
      }
    });
  }

  call(call: Call): Promise<unknown[]> {
    const { target, member, signature, body, timeout } = call;

    return new Promise((resolve, reject) => {
      const end = (): void => {
        this.#pending.delete(call);
        clearTimeout(timer);
      };
      const fail = (error: unknown): void => {
        end();
        reject(asError(error));
      };
      const expire = (): void => {
        fail(new PushRelayError('TimedOut', `${target.destination} did not answer ${member}.`));
      };
      const send = (): void => {
        if (!this.#pending.has(call)) return;
        const flags = call.noStart ? MessageFlag.NO_AUTO_START : 0;
        this.#bus.call(new Message({ ...target, member, signature, body, flags })).then((reply) => {
          end();
          resolve(reply?.body ?? []);
        }, fail);
      };
      const timer = timeout === undefined ? undefined : setTimeout(expire, timeout);

      this.#pending.set(call, fail);
      if (this.#unsent) this.#unsent.push(send);
      else send();
    });
  }

  interrupt(reason: Error): void {
    for (const [call, fail] of this.#pending) if (call.interruptible) fail(reason);
  }

  close(reason: Error): void {
    this.closed = true;
    for (const fail of this.#pending.values()) fail(reason);
    this.#socket?.destroy();
  }
}

/** Calls leave in the order in which they were made. */
export class Bus {
  readonly #handlers: BusHandlers;
  #connection?: Connection;
  #calls = 0;
  #held = false;

  constructor(handlers: BusHandlers = {}) {
    this.#handlers = handlers;
  }

  async call(call: Call): Promise<unknown[]> {
    if (!this.#connection || this.#connection.closed) {
      this.#connection = new Connection(this.#handlers);
    }
    this.#calls++;
    try {
      return await this.#connection.call(call);
    } finally {
      this.#calls--;
      this.#closeWhenIdle();
    }
  }

  /** While held, the connection stays open between calls. */
  hold(held: boolean): void {
    this.#held = held;
    this.#closeWhenIdle();
  }

  interrupt(reason: Error): void {
    this.#connection?.interrupt(reason);
  }

  /** Leaves the bus now, which is the only way to take back a call. The next call returns to it. */
  disconnect(): void {
    this.#connection?.close(new PushRelayError('Cancelled', 'The connection was closed.'));
    this.#connection = undefined;
  }

  #closeWhenIdle(): void {
    if (this.#held) return;
    // Not at once: one call often leads to the next.
    setImmediate(() => {
      if (!this.#held && this.#calls === 0) this.disconnect();
    });
  }
}
