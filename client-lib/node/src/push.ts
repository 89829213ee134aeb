// The class that apps use: the `appwrite` package's Push first, then what Push Relay adds.

import { toDictionary } from './daemon.js';
import { PushRelayError, callEach, ignoreNotSignedIn } from './errors.js';
import { isAvailable } from './host.js';
import { Session } from './session.js';
import { toMatch, toNames } from './types.js';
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

const APP = /^[\w+][\w.+-]*(\/[\w.-]+)?$/;

/** Appwrite Push through the Push Relay daemon, which goes on receiving while the app is closed. */
export class Push<
  Client extends AppwriteClient | undefined = AppwriteClient,
> implements PushService {
  static readonly isAvailable = isAvailable;

  /** Read afresh by each `subscribe` and `signIn`. */
  client: Client;
  /** @internal Left out of the declarations, so that any object with these methods is a `Push`. */
  private readonly _session: Session;

  /** Connects to nothing yet. With `undefined` for a client, `options` has the account. */
  constructor(client: Client, options: PushOptions) {
    // The spread is for JavaScript that has changed only its import, and so has no options.
    const { app, ...account } = { ...options };
    if (typeof app !== 'string' || !APP.test(app)) {
      const example = "new Push(client, { app: 'org.example.Shop' })";
      throw new PushRelayError('InvalidArgument', `Push needs the app's id, as in ${example}.`);
    }
    this.client = client;
    this._session = new Session(app, () => this.client, account);
  }

  /** Sets the callback for when messages can arrive, also after a lost connection. */
  onOpen(callback: () => void): this {
    this._session.hooks.open = callback;
    return this;
  }

  /** Sets the callback for when they no longer can. */
  onClose(callback: () => void): this {
    this._session.hooks.close = callback;
    return this;
  }

  /** Sets the callback for failures of `subscribe`, of callbacks and in the background. */
  onError(callback: (error: Error) => void): this {
    this._session.hooks.error = callback;
    return this;
  }

  /**
   * Subscribes to the user's own topic, or to named ones, and resolves once the broker has agreed.
   * The callback first gets what came while the app was closed. A message is acknowledged when its
   * callbacks have succeeded; after a throw or a rejection, it comes again at the next start.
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
    const session = this._session;

    try {
      return await session.inbox.beforeDrained(
        typeof first === 'function'
          ? session.subscribe(undefined, first, second as RelaySubscribeOptions | undefined)
          : session.subscribe(toNames(first), second, third),
      );
    } catch (error) {
      if (session.hooks.error) session.report(error);
      throw error;
    }
  }

  /**
   * The click that started the app, or null. It is given once: to this call, or else to the
   * callbacks of `onNotificationOpened`.
   */
  async getInitialNotification(): Promise<PushNotificationOpened | null> {
    try {
      return (await this._session.inbox.takeClicks()).at(-1) ?? null;
    } catch (error) {
      // Apps await this as they start, and the SDK's never rejects.
      this._session.report(error);
      return null;
    }
  }

  /** Calls back for each click on a notification. Returns a function that stops that. */
  onNotificationOpened(callback: (opened: PushNotificationOpened) => unknown): () => void {
    return this._session.listen(this._session.inbox.clicks, callback);
  }

  /**
   * Ends this process's listening and lets it exit. The daemon keeps the subscriptions, and goes on
   * storing and showing their messages: only unsubscribing or signing out ends that.
   */
  close(): void {
    this._session.close();
  }

  /** Gives the daemon the present credential, after applying `changes` to the options. */
  async signIn(changes: AccountOptions = {}): Promise<Status> {
    return this._session.signIn.change(changes);
  }

  /** Has the daemon forget the app's credential, subscriptions, messages and notifications. */
  async signOut(): Promise<void> {
    await this._session.signOut('SignOut');
  }

  /** Ends the session on the Appwrite server, and then signs out. */
  async endSession(): Promise<void> {
    if (this._session.signIn.isWanted) await this._session.signIn.ensure();
    await this._session.signOut('EndSession');
  }

  /**
   * Subscribes to exactly these topics, and drops the app's others, the user's own
   * included unless it is named. Their messages go to `onMessage`.
   */
  async setSubscriptions(
    topics: TopicName[],
    options: SetSubscriptionsOptions = {},
  ): Promise<string[]> {
    const { inbox, signIn, subscriptions } = this._session;
    const names = toNames(topics);
    const kept = await inbox.beforeDrained(
      signIn
        .ensure()
        .then(({ userId }) => subscriptions.replace(names, `users/${userId}`, options)),
    );
    this._session.reconcile();
    return kept;
  }

  /** Ends subscriptions by name, also those of an earlier run. */
  async unsubscribe(topics: TopicName | TopicName[]): Promise<void> {
    const done = this._session.subscriptions.drop(toNames(topics));
    this._session.reconcile();
    await done;
  }

  /** Calls back for each message on any of the app's topics, without subscribing to one. */
  onMessage(callback: RelayMessageCallback): () => void {
    return this._session.listen(this._session.inbox.anyMessage, callback);
  }

  /**
   * Calls back once all that waited in the inbox has been handled, or there is nothing to read. An
   * app that was started only for a message or a press can quit then.
   */
  onDrained(callback: () => unknown): () => void {
    return this._session.listen(this._session.inbox.drained, callback);
  }

  /** Resolves once the daemon has deleted each message whose callbacks have succeeded. */
  flush(): Promise<void> {
    return this._session.inbox.flush();
  }

  /** Sets the buttons of messages whose `action` is `category`; `''` serves all others. */
  async setActions(category: string, buttons: Button[]): Promise<void> {
    await this._session.callSignedIn('SetActions', category, buttons.map(toDictionary));
  }

  /** Calls back for each press of a button, also one made while the app was closed. */
  onAction(callback: (press: ButtonPress) => unknown): () => void {
    return this._session.listen(this._session.inbox.presses, callback);
  }

  /** While true, the app gets no notifications. It lasts until `close`. */
  async setFocused(focused: boolean): Promise<void> {
    await this._session.setFocused(focused);
  }

  /** Says what is on screen, so that it gets no notification; null for nothing. */
  async setVisible(match: Match | null): Promise<void> {
    await this._session.setVisible(match ? toDictionary(toMatch(match)) : undefined);
  }

  /** Closes the notification with this tag, or those that fit the match. */
  async withdraw(which: string | Match): Promise<void> {
    const { daemon } = this._session;

    // To the daemon, an empty tag means all of them.
    if (which === '') return;
    await (
      typeof which === 'string'
        ? daemon.call('Withdraw', which)
        : daemon.call('WithdrawMatching', toDictionary(toMatch(which)))
    ).catch(ignoreNotSignedIn);
  }

  async withdrawAll(): Promise<void> {
    await this._session.daemon.call('Withdraw', '').catch(ignoreNotSignedIn);
  }

  /** Sets the number on the app's launcher icon; 0 hides it. */
  async setBadge(count: number): Promise<void> {
    await this._session.callSignedIn('SetBadge', count);
  }

  /** Holds back the app's notifications, but not its messages, until unmuted. */
  async setMuted(muted: boolean): Promise<void> {
    await this._session.callSignedIn('SetMuted', muted);
  }

  /** Mutes for a time; 0 unmutes. */
  async muteFor(seconds: number): Promise<void> {
    await this._session.callSignedIn('MuteFor', Math.ceil(seconds));
  }

  async getStatus(): Promise<Status> {
    return this._session.daemon.getStatus();
  }

  /** Calls back with the status soon, and again whenever the daemon announces a change. */
  onStatus(callback: (status: Status) => unknown): () => void {
    const stop = this._session.listen(this._session.statusCallbacks, callback);
    void this._session.monitor.refresh();
    return stop;
  }

  /**
   * Calls back when it is time for a new JWT. Set one on the client: the daemon is given it when
   * the callback has settled.
   */
  onCredentialExpiring(callback: (expires: Date) => unknown): () => void {
    const stop = this._session.listen(this._session.expiryCallbacks, callback);
    this._session.monitor.catchUpOnExpiry();
    return stop;
  }

  /**
   * Takes the app's id as its name on the bus, so that a click calls `onActivate` instead of
   * starting a second copy. If a copy has the name already, activates it and resolves to false.
   */
  async ownBusName(onActivate: (activation: Activation) => unknown): Promise<boolean> {
    const session = this._session;
    const owned = session.application.own((activation) => {
      void callEach([onActivate], activation, session.report);
    });

    session.reconcile();
    return owned.finally(() => {
      session.reconcile();
    });
  }
}
