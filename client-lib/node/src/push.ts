// The class that apps use: the `appwrite` package's Push first, then what Push Relay adds.

import { isAvailable } from './availability.js';
import { type Method, toDictionary, toStatus } from './daemon.js';
import { type Callback, PushRelayError, callEach, hasCode, ignoreNotSignedIn } from './errors.js';
import { kindOf, toOpened } from './inbox.js';
import { Session, closedError } from './session.js';
import type { Listener } from './subscriptions.js';
import type {
  AccountOptions,
  Activation,
  AppwriteClient,
  Button,
  ButtonPress,
  Match,
  PushNotificationOpened,
  PushOptions,
  PushService,
  RelayMessageCallback,
  RelaySubscribeOptions,
  RelaySubscription,
  SetSubscriptionsOptions,
  Status,
  TopicName,
} from './types.js';

const APP = /^[A-Za-z_-][\w-]*(\.[A-Za-z_-][\w-]*)+(\/[\w.-]+)?$/;

function toNames(topics: TopicName | TopicName[]): string[] {
  return [...new Set([topics].flat().map((topic) => topic.toString()))];
}

function toMatch(match: Match): object {
  return { ...match, topics: match.topics && toNames(match.topics) };
}

/** Appwrite Push through the Push Relay daemon, which goes on receiving while the app is closed. */
export class Push<
  Client extends AppwriteClient | undefined = AppwriteClient,
> implements PushService {
  static readonly isAvailable = isAvailable;

  /** Read afresh by each `subscribe` and `signIn`. */
  client: Client;
  readonly #session: Session;
  /** Counts the calls of `close`, each of which ends the `subscribe` calls before it. */
  #closings = 0;

  /** Connects to nothing yet. With `undefined` for a client, `options` has the account. */
  constructor(client: Client, options: PushOptions) {
    // The spread is for JavaScript that has changed only its import, and so has no options.
    const { app, ...account } = { ...options };
    if (!APP.test(app)) {
      const example = "new Push(client, { app: 'org.example.Shop' })";
      throw new PushRelayError('InvalidArgument', `Push needs the app's id, as in ${example}.`);
    }
    this.client = client;
    this.#session = new Session(app, () => this.client, account);
  }

  /** Sets the callback for when messages can arrive, also after a lost connection. */
  onOpen(callback: () => void): this {
    this.#session.hooks.open = callback;
    return this;
  }

  /** Sets the callback for when they no longer can. */
  onClose(callback: () => void): this {
    this.#session.hooks.close = callback;
    return this;
  }

  /** Sets the callback for failures of `subscribe`, of callbacks and in the background. */
  onError(callback: (error: Error) => void): this {
    this.#session.hooks.error = callback;
    return this;
  }

  /**
   * Subscribes to the user's own topic, or to named ones, and resolves once the broker has agreed.
   * The callback first gets what came while the app was closed. A message is acknowledged when its
   * callbacks have settled.
   */
  subscribe(
    callback: RelayMessageCallback,
    options?: RelaySubscribeOptions,
  ): Promise<RelaySubscription>;
  subscribe(
    topics: TopicName | TopicName[],
    callback: RelayMessageCallback,
    options?: RelaySubscribeOptions,
  ): Promise<RelaySubscription>;
  async subscribe(
    first: RelayMessageCallback | TopicName | TopicName[],
    second?: RelayMessageCallback | RelaySubscribeOptions,
    third?: RelaySubscribeOptions,
  ): Promise<RelaySubscription> {
    try {
      return await (typeof first === 'function'
        ? this.#subscribe(undefined, first, second as RelaySubscribeOptions | undefined)
        : this.#subscribe(toNames(first), second, third));
    } catch (error) {
      if (this.#session.hooks.error) this.#session.report(error);
      throw error;
    }
  }

  /**
   * The click that started the app, or null. It is given once: to this call, or else to the
   * callbacks of `onNotificationOpened`.
   */
  async getInitialNotification(): Promise<PushNotificationOpened | null> {
    const { inbox, router } = this.#session;

    router.clickSearches++;
    try {
      const click = (await inbox.take((entry) => kindOf(entry) === 'click')).at(-1);
      return click ? toOpened(click) : null;
    } catch (error) {
      // Apps await this as they start, and the SDK's never rejects.
      this.#session.report(error);
      return null;
    } finally {
      router.clickSearches--;
    }
  }

  /** Calls back for each click on a notification. Returns a function that stops that. */
  onNotificationOpened(callback: (opened: PushNotificationOpened) => unknown): () => void {
    return this.#listen(this.#session.router.clicks, callback);
  }

  /**
   * Ends this process's listening and lets it exit. The daemon keeps the subscriptions, and goes on
   * storing and showing their messages: only unsubscribing or signing out ends that.
   */
  close(): void {
    this.#closings++;
    this.#session.close();
  }

  /** Gives the daemon the present credential, after applying `changes` to the options. */
  async signIn(changes: AccountOptions = {}): Promise<Status> {
    return this.#session.signIn.change(changes);
  }

  /** Has the daemon forget the app's credential, subscriptions, messages and notifications. */
  async signOut(): Promise<void> {
    await this.#signOut('SignOut');
  }

  /** Ends the session on the Appwrite server, and then signs out. */
  async endSession(): Promise<void> {
    if (this.#session.signIn.isWanted) await this.#session.signIn.ensure();
    await this.#signOut('EndSession');
  }

  /**
   * Subscribes to exactly these topics in one step, and drops the app's others, the user's own
   * included unless it is named. Their messages go to `onMessage`.
   */
  async setSubscriptions(
    topics: TopicName[],
    options: SetSubscriptionsOptions = {},
  ): Promise<string[]> {
    await this.#session.signIn.ensure();
    const kept = await this.#session.subscriptions.replace(toNames(topics), options);
    this.#session.reconcile();
    return kept;
  }

  /** Ends subscriptions by name, also those of an earlier run. */
  async unsubscribe(topics: TopicName | TopicName[]): Promise<void> {
    const done = this.#session.subscriptions.drop(toNames(topics));
    this.#session.reconcile();
    await done;
  }

  /** Calls back for each message on any of the app's topics, without subscribing to one. */
  onMessage(callback: RelayMessageCallback): () => void {
    return this.#listen(this.#session.router.anyMessage, callback);
  }

  /** Resolves once the daemon has deleted each message whose callbacks have settled. */
  flush(): Promise<void> {
    return this.#session.inbox.flush();
  }

  /** Sets the buttons of messages whose `action` is `category`; `''` serves all others. */
  async setActions(category: string, buttons: Button[]): Promise<void> {
    await this.#callSignedIn('SetActions', category, buttons.map(toDictionary));
  }

  /** Calls back for each press of a button, also one made while the app was closed. */
  onAction(callback: (press: ButtonPress) => unknown): () => void {
    return this.#listen(this.#session.router.presses, callback);
  }

  /** While true, the app gets no notifications. It lasts until `close`. */
  async setFocused(focused: boolean): Promise<void> {
    await this.#session.setFocused(focused);
  }

  /** Says what is on screen, so that it gets no notification; null for nothing. */
  async setVisible(match: Match | null): Promise<void> {
    await this.#session.setVisible(match ? toDictionary(toMatch(match)) : undefined);
  }

  /** Closes the notification with this tag, or those that fit the match. */
  async withdraw(which: string | Match): Promise<void> {
    const { daemon } = this.#session;

    // To the daemon, an empty tag means all of them.
    if (which === '') return;
    await (
      typeof which === 'string'
        ? daemon.call('Withdraw', which)
        : daemon.call('WithdrawMatching', toDictionary(toMatch(which)))
    ).catch(ignoreNotSignedIn);
  }

  async withdrawAll(): Promise<void> {
    await this.#session.daemon.call('Withdraw', '').catch(ignoreNotSignedIn);
  }

  /** Sets the number on the app's launcher icon; 0 hides it. */
  async setBadge(count: number): Promise<void> {
    await this.#callSignedIn('SetBadge', count);
  }

  /** Holds back the app's notifications, but not its messages, until unmuted. */
  async setMuted(muted: boolean): Promise<void> {
    await this.#callSignedIn('SetMuted', muted);
  }

  /** Mutes for a time; 0 unmutes. */
  async muteFor(seconds: number): Promise<void> {
    await this.#callSignedIn('MuteFor', Math.ceil(seconds));
  }

  async getStatus(): Promise<Status> {
    return toStatus(await this.#session.daemon.call('GetStatus'));
  }

  /** Calls back with the status soon, and again whenever the daemon announces a change. */
  onStatus(callback: (status: Status) => unknown): () => void {
    const stop = this.#listen(this.#session.statusCallbacks, callback);
    void this.#session.monitor.refresh();
    return stop;
  }

  /**
   * Calls back when it is time for a new JWT. Set one on the client: the daemon is given it when
   * the callback has settled.
   */
  onCredentialExpiring(callback: (expires: Date) => unknown): () => void {
    const stop = this.#listen(this.#session.expiryCallbacks, callback);
    this.#session.monitor.catchUpOnExpiry();
    return stop;
  }

  /**
   * Takes the app's id as its name on the bus, so that a click calls `onActivate` instead of
   * starting a second copy. If a copy has the name already, activates it and resolves to false.
   */
  async ownBusName(onActivate: (activation: Activation) => unknown): Promise<boolean> {
    const session = this.#session;
    const owned = session.application.own((activation) => {
      void callEach([onActivate], activation, session.report);
    });

    session.reconcile();
    return owned.finally(() => {
      session.reconcile();
    });
  }

  async #subscribe(
    topics: string[] | undefined,
    callback: unknown,
    given: RelaySubscribeOptions | undefined,
  ): Promise<RelaySubscription> {
    const { signIn, subscriptions, monitor } = this.#session;
    const closings = this.#closings;
    const own = topics === undefined;
    const check = (): void => {
      if (closings !== this.#closings) throw closedError();
    };

    if (typeof callback !== 'function') {
      throw new PushRelayError('InvalidArgument', 'subscribe() needs a callback.');
    }
    const { userId } = await signIn.ensure();
    check();

    const listener: Listener = {
      topics: topics ?? [`users/${userId}`],
      own,
      callback: callback as RelayMessageCallback,
      options: { ...given, background: given?.background ?? own, retry: given?.retry ?? true },
      active: false,
    };
    try {
      const added = subscriptions.add(listener);
      this.#session.reconcile();
      await added;
      // So that onOpen comes first, as with the SDK.
      await monitor.refresh();
      check();
    } catch (error) {
      signIn.invalidate();
      subscriptions.abandon(listener).catch(this.#session.report);
      this.#session.reconcile();
      throw error;
    }
    listener.active = true;
    this.#session.resume();
    return this.#makeHandle(listener);
  }

  #makeHandle(listener: Listener): RelaySubscription {
    const session = this.#session;
    let subscribed = true;

    return {
      get topics() {
        return [...listener.topics];
      },
      unsubscribe() {
        if (!subscribed) return;
        subscribed = false;
        session.subscriptions.remove(listener).catch(session.report);
        session.reconcile();
      },
      update(options) {
        session.subscriptions.update(listener, options).catch(session.report);
      },
    };
  }

  #listen<T>(callbacks: Set<Callback<T>>, callback: Callback<T>): () => void {
    callbacks.add(callback);
    this.#session.resume();
    return () => {
      callbacks.delete(callback);
      this.#session.reconcile();
    };
  }

  async #signOut(method: 'SignOut' | 'EndSession'): Promise<void> {
    await this.#session.daemon.call(method);
    this.#session.signIn.dropCredential();
    this.#session.subscriptions.forget();
    this.#session.reconcile();
  }

  /** For what the daemon stores with the app, which may be set before the first `subscribe`. */
  async #callSignedIn(method: Method, ...values: unknown[]): Promise<void> {
    const { daemon, signIn } = this.#session;

    try {
      await daemon.call(method, ...values);
    } catch (error) {
      if (!hasCode(error, 'NotSignedIn') || !signIn.isWanted) throw error;
      signIn.invalidate();
      await signIn.ensure();
      await daemon.call(method, ...values);
    }
  }
}
