// push-relay/renderer: one Push for a page, on every system. With a daemon it calls the main process.
// Without one it drives the SDK's own Push, which can show notifications only from a page.

import { type Client, Push as SdkPush } from 'appwrite';

import { findOwner, sessionOf } from './account.js';
import { type Callback, Hooks, PushRelayError, callEach } from './errors.js';
import { CHANNEL, type Failure, type Parcel, Peer, toError } from './port.js';
import { toMatch, toNames } from './types.js';
import type {
  AppwriteClient,
  Button,
  ButtonPress,
  Match,
  MessageCallback,
  PushNotificationOpened,
  PushService,
  PushSubscription,
  RelaySubscribeOptions,
  TopicName,
} from './types.js';

export { PushRelayError } from './errors.js';
export type * from './types.js';

/** What `subscribe` resolves to. */
export interface PageSubscription extends PushSubscription {
  update(options: Omit<RelaySubscribeOptions, 'wait'>): void;
}

type Kind = 'clicks' | 'presses';

/** Resolves to a port to the main process, if a daemon serves this page. */
function connect(): Promise<MessagePort | undefined> {
  const probe = new Event(CHANNEL, { cancelable: true });
  if (typeof window === 'undefined' || window.dispatchEvent(probe))
    return Promise.resolve(undefined);

  const { port1, port2 } = new MessageChannel();
  // The message stays in this window, and a page from a file has no origin to name.
  window.postMessage(CHANNEL, '*', [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      resolve(data ? port1 : undefined);
    };
  });
}

function copyConfig(client: AppwriteClient): AppwriteClient['config'] {
  const { endpoint, project, endpointPush, pushClientId, jwt } = client.config;

  return {
    endpoint,
    project,
    endpointPush: endpointPush ?? '',
    pushClientId: pushClientId ?? '',
    jwt: jwt ?? '',
    session: sessionOf(client, project) ?? '',
  };
}

/** The page's callbacks, and what calls them: the main process or the SDK. */
class Page {
  readonly hooks = new Hooks();
  readonly backEnd: Promise<Peer | SdkPush>;
  readonly #getClient: () => Client;
  readonly #subscriptions = new Map<number, MessageCallback>();
  readonly #listeners = { clicks: new Set<Callback<never>>(), presses: new Set<Callback<never>>() };
  #stopSdkClicks?: () => void;
  #lastKey = 0;
  #signOuts = 0;

  constructor(getClient: () => Client) {
    this.#getClient = getClient;
    this.backEnd = connect().then((port) => (port ? this.#useRelay(port) : this.#useSdk()));
  }

  /** Without a daemon, does `otherwise`. Calls keep their order while that is not yet known. */
  call(method: string, values: unknown[], otherwise?: (sdk: SdkPush) => unknown): Promise<unknown> {
    return this.backEnd.then((backEnd) =>
      backEnd instanceof Peer ? backEnd.call(method, ...values) : otherwise?.(backEnd),
    );
  }

  async subscribe(
    topics: string[] | undefined,
    callback: MessageCallback,
    options?: RelaySubscribeOptions,
  ): Promise<PageSubscription> {
    const key = ++this.#lastKey;
    let ofSdk: PushSubscription | undefined;

    if (typeof callback !== 'function') {
      throw new PushRelayError('InvalidArgument', 'subscribe() needs a callback.');
    }
    this.#subscriptions.set(key, callback);
    try {
      await this.call('subscribe', [key, topics, options], async (sdk) => {
        sdk.client = this.#getClient();
        ofSdk = await (topics
          ? sdk.subscribe(topics, callback, options)
          : sdk.subscribe(callback, options));
      });
    } catch (error) {
      this.#subscriptions.delete(key);
      throw error;
    }
    return {
      unsubscribe: () => {
        this.#subscriptions.delete(key);
        this.call('end', [key], () => ofSdk?.unsubscribe()).catch(this.hooks.report);
      },
      update: (changes) => {
        this.call('update', [key, changes], () => ofSdk?.update(changes)).catch(this.hooks.report);
      },
    };
  }

  listen(kind: Kind, callback: Callback<never>): () => void {
    const callbacks = this.#listeners[kind];
    const announce = (): void => {
      this.call('listen', [kind, callbacks.size > 0], (sdk) => {
        if (kind === 'clicks') this.#listenToSdk(sdk);
      }).catch(this.hooks.report);
    };

    callbacks.add(callback);
    announce();
    return () => {
      callbacks.delete(callback);
      if (callbacks.size === 0) announce();
    };
  }

  async end(method: 'close' | 'signOut'): Promise<void> {
    const keys = [...this.#subscriptions.keys()];
    const forget = (): void => {
      for (const key of keys) this.#subscriptions.delete(key);
    };

    if (method === 'close') forget();
    else this.#signOuts++;
    try {
      await this.call(method, [], (sdk) => {
        this.#stopSdkClicks?.();
        sdk.close();
        if (method === 'signOut') this.#listenToSdk(sdk);
      });
      forget();
    } finally {
      if (method === 'signOut') this.#signOuts--;
    }
  }

  #useRelay(port: MessagePort): Peer {
    const main = new Peer(
      (letters) => {
        port.postMessage({ letters, config: copyConfig(this.#getClient()) } satisfies Parcel);
      },
      {
        deliver: this.#deliver.bind(this),
        hook: this.hooks.call.bind(this.hooks),
        report: (failure: Failure) => {
          this.hooks.report(toError(failure));
        },
        ping: () => undefined,
      },
    );

    port.onmessage = ({ data }) => {
      main.receive((data as Parcel).letters);
    };
    return main;
  }

  /** Whether the entry has been handled. The user may have changed while it was on its way. */
  #deliver(to: number | Kind, owner: string, value: never): boolean | Promise<boolean> {
    const isCurrent = (): boolean => this.#signOuts === 0 && owner === findOwner(this.#getClient());
    const found = typeof to === 'number' ? [this.#subscriptions.get(to)] : [...this.#listeners[to]];
    const callbacks = found.filter((callback) => callback !== undefined);

    return (
      callbacks.length > 0 &&
      isCurrent() &&
      callEach(callbacks, value, this.hooks.report, isCurrent)
    );
  }

  #useSdk(): SdkPush {
    return new SdkPush(this.#getClient())
      .onOpen(this.hooks.call.bind(this.hooks, 'open'))
      .onClose(this.hooks.call.bind(this.hooks, 'close'))
      .onError(this.hooks.report);
  }

  #listenToSdk(sdk: SdkPush): void {
    const { clicks } = this.#listeners;

    this.#stopSdkClicks?.();
    if (clicks.size === 0) return;
    this.#stopSdkClicks = sdk.onNotificationOpened((opened) => {
      void callEach([...clicks], opened as never, this.hooks.report);
    });
  }
}

/**
 * The SDK's Push, through the daemon where there is one. The methods are those of `push-relay`'s
 * class. Without a daemon, those after `signOut` do nothing.
 */
export class Push implements PushService {
  /** Read afresh by each call. */
  client: Client;
  /** Whether the daemon serves this page, and so goes on receiving while the app is closed. */
  readonly usesRelay: Promise<boolean>;
  /** @internal Left out of the declarations, so that any object with these methods is a `Push`. */
  private readonly _page: Page;

  constructor(client: Client) {
    this.client = client;
    this._page = new Page(() => this.client);
    this.usesRelay = this._page.backEnd.then((backEnd) => backEnd instanceof Peer);
  }

  onOpen(callback: () => void): this {
    this._page.hooks.open = callback;
    return this;
  }

  onClose(callback: () => void): this {
    this._page.hooks.close = callback;
    return this;
  }

  onError(callback: (error: Error) => void): this {
    this._page.hooks.error = callback;
    return this;
  }

  subscribe(callback: MessageCallback, options?: RelaySubscribeOptions): Promise<PageSubscription>;
  subscribe(
    topics: TopicName | TopicName[],
    callback: MessageCallback,
    options?: RelaySubscribeOptions,
  ): Promise<PageSubscription>;
  async subscribe(
    first: MessageCallback | TopicName | TopicName[],
    second?: MessageCallback | RelaySubscribeOptions,
    third?: RelaySubscribeOptions,
  ): Promise<PageSubscription> {
    return typeof first === 'function'
      ? this._page.subscribe(undefined, first, second as RelaySubscribeOptions | undefined)
      : this._page.subscribe(toNames(first), second as MessageCallback, third);
  }

  async getInitialNotification(): Promise<PushNotificationOpened | null> {
    const click = this._page.call('getInitialNotification', [], (sdk) =>
      sdk.getInitialNotification(),
    );
    return (await click) as PushNotificationOpened | null;
  }

  onNotificationOpened(callback: (opened: PushNotificationOpened) => unknown): () => void {
    return this._page.listen('clicks', callback);
  }

  close(): void {
    this._page.end('close').catch(this._page.hooks.report);
  }

  /** Ends the user's messages and notifications. Call it when they log out. */
  signOut(): Promise<void> {
    return this._page.end('signOut');
  }

  async unsubscribe(topics: TopicName | TopicName[]): Promise<void> {
    await this._page.call('unsubscribe', [toNames(topics)]);
  }

  async setActions(category: string, buttons: Button[]): Promise<void> {
    await this._page.call('setActions', [category, buttons]);
  }

  onAction(callback: (press: ButtonPress) => unknown): () => void {
    return this._page.listen('presses', callback);
  }

  async setFocused(focused: boolean): Promise<void> {
    await this._page.call('setFocused', [focused]);
  }

  async setVisible(match: Match | null): Promise<void> {
    await this._page.call('setVisible', [match && toMatch(match)]);
  }

  async withdraw(which: string | Match): Promise<void> {
    await this._page.call('withdraw', [typeof which === 'string' ? which : toMatch(which)]);
  }

  async setBadge(count: number): Promise<void> {
    await this._page.call('setBadge', [count]);
  }
}
