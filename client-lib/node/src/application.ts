// The app's own name on the bus, with the Desktop Entry Specification's activation interface.

import { Message, NameFlag, RequestNameReply } from '@jellybrick/dbus-next';

import { type Bus, DBUS, type Target } from './bus.js';
import { type Dictionary, toDictionary } from './daemon.js';
import { PushRelayError, asError } from './errors.js';
import type { Activation } from './types.js';

const BUS_NAME = /^[A-Za-z_][\w-]*(\.[A-Za-z_-][\w-]*)+$/;
const SIGNATURES: Partial<Record<string, string>> = {
  Activate: 'a{sv}',
  Open: 'asa{sv}',
  ActivateAction: 'sava{sv}',
};

export class Application {
  readonly #bus: Bus;
  readonly #target: Target;
  #onActivate?: (activation: Activation) => void;

  constructor(bus: Bus, id: string) {
    const path = `/${id.replaceAll('.', '/').replaceAll('-', '_')}`;

    this.#bus = bus;
    this.#target = { destination: id, path, interface: 'org.freedesktop.Application' };
  }

  get wantsName(): boolean {
    return this.#onActivate !== undefined;
  }

  /** Where another process has the name, activates that one and resolves to false. */
  async own(onActivate: (activation: Activation) => void): Promise<boolean> {
    const body = [this.#target.destination, NameFlag.DO_NOT_QUEUE];
    let owned = false;

    if (!BUS_NAME.test(this.#target.destination)) {
      const text = `ownBusName() needs an id such as org.example.Shop, not ${this.#target.destination}.`;
      throw new PushRelayError('InvalidArgument', text);
    }
    // Set beforehand: the call for which the bus started the app comes with the reply.
    this.#onActivate = onActivate;
    try {
      const [reply] = await this.#bus.call({
        target: DBUS,
        member: 'RequestName',
        signature: 'su',
        body,
      });
      owned = reply !== RequestNameReply.EXISTS;
    } catch (cause) {
      if (cause instanceof PushRelayError) throw cause;
      const text = `The bus refuses the name ${this.#target.destination}: ${asError(cause).message}`;
      throw new PushRelayError('AccessDenied', text, { cause });
    } finally {
      if (!owned) this.#onActivate = undefined;
    }
    if (!owned) await this.#activateOwner();
    return owned;
  }

  async release(): Promise<void> {
    if (!this.#onActivate) return;
    this.#onActivate = undefined;
    const body = [this.#target.destination];
    await this.#bus.call({ target: DBUS, member: 'ReleaseName', signature: 's', body });
  }

  handle(call: Message): Message | undefined {
    const { path, interface: name } = this.#target;
    if (!this.#onActivate || call.path !== path || call.interface !== name) return undefined;
    if (call.signature !== SIGNATURES[call.member]) return undefined;

    const platform = call.body.at(-1) as Dictionary;
    const token = (platform['activation-token'] ?? platform['desktop-startup-id'])?.value;
    const activation: Activation = typeof token === 'string' ? { token } : {};
    if (call.member === 'Open') activation.uris = call.body[0] as string[];
    if (call.member === 'ActivateAction') activation.action = call.body[0] as string;

    this.#onActivate(activation);
    return Message.newMethodReturn(call);
  }

  async #activateOwner(): Promise<void> {
    const { XDG_ACTIVATION_TOKEN: activationToken, DESKTOP_STARTUP_ID: desktopStartupId } =
      process.env;
    const body = [toDictionary({ activationToken, desktopStartupId })];

    // The answer is false whatever the owner makes of the call.
    await this.#bus
      .call({ target: this.#target, member: 'Activate', signature: 'a{sv}', body, timeout: 25_000 })
      .catch(() => undefined);
  }
}
