// What a Push keeps up while it listens: the inbox's reader, the status, and what the daemon must
// be told again after a restart.

import { Application } from './application.js';
import { Daemon, type Dictionary, type Method } from './daemon.js';
import {
  type Callback,
  Hooks,
  PushRelayError,
  type Report,
  callEach,
  hasCode,
  ignoreNotSignedIn,
} from './errors.js';
import { Inbox, accountOf } from './inbox.js';
import { SignIn, ownerOf } from './sign-in.js';
import { type Listener, Subscriptions } from './subscriptions.js';
import type {
  AccountOptions,
  AppwriteClient,
  RelayMessageCallback,
  RelaySubscribeOptions,
  RelaySubscription,
  State,
  Status,
} from './types.js';

/** How long before a JWT's end the daemon asks for the next. */
const EXPIRY_NOTICE_MS = 60_000;

interface MonitorEvents {
  /** Comes for every change of state, also one that is over before the status can be read. */
  onState(state: State): void;
  onStatus(status: Status): void;
  onCredentialExpiring(expires: Date): void;
}

/** Follows the app's status, and tells of the changes that an app acts on. */
class Monitor {
  readonly #daemon: Daemon;
  readonly #events: MonitorEvents;
  readonly #report: Report;
  #reading?: Promise<void>;
  #outdated = false;
  #expiryKnown = false;
  /** The status and the signal may both tell of one JWT. */
  #announced?: number;

  constructor(daemon: Daemon, events: MonitorEvents, report: Report) {
    this.#daemon = daemon;
    this.#events = events;
    this.#report = report;
  }

  onSignal(name: string, [value]: unknown[]): void {
    if (name === 'CredentialExpiring') {
      this.#expiryKnown = true;
      this.#announce(new Date(Number(value) * 1000));
    } else if (name !== 'MessagesAvailable') {
      if (name === 'StateChanged') this.#events.onState(value as State);
      void this.refresh();
    }
  }

  /** An app that is started for its credential was not there to hear the signal. */
  catchUpOnExpiry(): void {
    this.#expiryKnown = false;
    this.#announced = undefined;
    void this.refresh();
  }

  /** Never rejects. Requests that come during a read share the next one. */
  refresh(): Promise<void> {
    this.#outdated = true;
    return (this.#reading ??= this.#read());
  }

  async #read(): Promise<void> {
    while (this.#outdated) {
      this.#outdated = false;
      try {
        this.#apply(await this.#daemon.getStatus(false));
      } catch (error) {
        // The daemon's return brings another refresh.
        if (!hasCode(error, 'Unavailable')) this.#report(error);
      }
    }
    this.#reading = undefined;
  }

  #apply(status: Status): void {
    const { state, expires } = status;

    // A signal that came with this reply is newer than it, and has asked for another read.
    if (!this.#outdated) {
      this.#events.onState(state);
      this.#events.onStatus(status);
    }
    if (this.#expiryKnown) return;
    this.#expiryKnown = true;
    if (expires && (state === 'needs-credential' || +expires - Date.now() <= EXPIRY_NOTICE_MS)) {
      this.#announce(expires);
    }
  }

  #announce(expires: Date): void {
    if (this.#announced === +expires) return;
    this.#announced = +expires;
    this.#events.onCredentialExpiring(expires);
  }
}

export class Session {
  readonly daemon: Daemon;
  readonly signIn: SignIn;
  readonly subscriptions: Subscriptions;
  readonly inbox: Inbox;
  readonly monitor: Monitor;
  readonly application: Application;

  readonly hooks = new Hooks();
  readonly report = this.hooks.report;
  readonly statusCallbacks = new Set<Callback<Status>>();
  readonly expiryCallbacks = new Set<Callback<Date>>();

  #closed = false;
  #watching = false;
  #open = false;
  #account?: string;
  /** The owner for whom the listeners' topics are subscribed to. */
  #subscribedFor?: string;
  /** Counts the calls of `close`, each of which ends the `subscribe` calls before it. */
  #closings = 0;
  #reportedReason?: string;
  #focused = false;
  #visible?: Dictionary;

  constructor(app: string, getClient: () => AppwriteClient | undefined, options: AccountOptions) {
    this.daemon = new Daemon(app, {
      onSignal: (name, values) => {
        if (this.#watching) this.monitor.onSignal(name, values);
      },
      onStarted: () => {
        this.#restore();
        if (this.#watching) void this.monitor.refresh();
      },
      onMethodCall: (call) => this.application.handle(call),
    });
    this.signIn = new SignIn(this.daemon, getClient, options, {
      onSignedIn: (status) => {
        if (!this.#watching) this.signIn.invalidate();
        this.#followAccount(status);
        this.#restore();
      },
      onSettled: () => {
        this.inbox.wake();
      },
    });
    this.subscriptions = new Subscriptions(this.daemon);
    this.inbox = new Inbox(this.daemon, this.signIn, this.subscriptions.listeners, this.report);
    this.monitor = new Monitor(
      this.daemon,
      {
        onState: this.#onState.bind(this),
        onStatus: this.#onStatus.bind(this),
        onCredentialExpiring: (expires) => {
          this.#renewCredential(expires).catch(this.report);
        },
      },
      this.report,
    );
    this.application = new Application(this.daemon.bus, app.replace(/\/.*/, ''));
  }

  async subscribe(
    topics: string[] | undefined,
    callback: unknown,
    given: RelaySubscribeOptions | undefined,
  ): Promise<RelaySubscription> {
    const { signIn, subscriptions, monitor } = this;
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
      this.reconcile();
      await added;
      // So that onOpen comes first, as with the SDK.
      await monitor.refresh();
      check();
    } catch (error) {
      signIn.invalidate();
      subscriptions.abandon(listener).catch(this.report);
      this.reconcile();
      throw error;
    }
    listener.active = true;
    this.resume();
    return this.#makeHandle(listener);
  }

  #makeHandle(listener: Listener): RelaySubscription {
    let subscribed = true;

    return {
      get topics() {
        return [...listener.topics];
      },
      unsubscribe: () => {
        if (!subscribed) return;
        subscribed = false;
        this.subscriptions.remove(listener).catch(this.report);
        this.reconcile();
      },
      update: (options) => {
        this.subscriptions.update(listener, options).catch(this.report);
      },
    };
  }

  listen<T>(callbacks: Set<Callback<T>>, callback: Callback<T>): () => void {
    callbacks.add(callback);
    this.resume();
    return () => {
      callbacks.delete(callback);
      this.reconcile();
    };
  }

  async signOut(method: 'SignOut' | 'EndSession'): Promise<void> {
    await this.signIn.signOut(method);
    this.inbox.forget();
    this.subscriptions.forget();
    this.reconcile();
  }

  /** For what the daemon stores with the app, which may be set before the first `subscribe`. */
  async callSignedIn(method: Method, ...values: unknown[]): Promise<void> {
    const { daemon, signIn } = this;

    try {
      await daemon.call(method, ...values);
    } catch (error) {
      if (!hasCode(error, 'NotSignedIn') || !signIn.isWanted) throw error;
      signIn.invalidate();
      await signIn.ensure();
      await daemon.call(method, ...values);
    }
  }

  /** Undoes `close`, for something new to listen to. */
  resume(): void {
    this.#closed = false;
    this.inbox.offerSkipped();
    this.reconcile();
  }

  /** Starts and stops whatever the present callbacks need. */
  reconcile(): void {
    const reading = !this.#closed && this.inbox.isWanted;
    const watching =
      reading ||
      !this.subscriptions.listeners.isEmpty ||
      (!this.#closed && this.statusCallbacks.size + this.expiryCallbacks.size > 0) ||
      this.#focused ||
      this.#visible !== undefined;
    const began = watching && !this.#watching;

    this.#watching = watching;
    this.daemon.bus.hold(watching || this.application.wantsName);
    if (reading) this.inbox.start();
    else this.inbox.stop();
    if (began) void this.monitor.refresh();
    // The daemon's appearance brings another refresh.
    if (began && !reading) void this.daemon.start();
    if (!watching) {
      // Nothing would tell of a sign-out by another program.
      this.signIn.invalidate();
      this.#setOpen(false);
    }
  }

  close(): void {
    const ignore = (): void => undefined;

    this.#closed = true;
    this.#closings++;
    this.subscriptions.forget();
    this.daemon.bus.interrupt(closedError());
    // The connection may outlast this, for a callback that has yet to settle.
    this.application.release().catch(ignore);
    if (this.#focused) this.setFocused(false).catch(ignore);
    if (this.#visible) this.setVisible(undefined).catch(ignore);
    this.reconcile();
  }

  async setFocused(focused: boolean): Promise<void> {
    this.#focused = focused;
    this.reconcile();
    await this.daemon.call('SetFocused', focused).catch(ignoreNotSignedIn);
  }

  async setVisible(match: Dictionary | undefined): Promise<void> {
    const previous = this.#visible;

    this.#visible = match;
    this.reconcile();
    try {
      await this.daemon.call('SetVisible', match ?? {}).catch(ignoreNotSignedIn);
    } catch (error) {
      if (this.#visible === match && !hasCode(error, 'Unavailable')) this.#visible = previous;
      this.reconcile();
      throw error;
    }
  }

  /** The daemon forgets these with a restart or a sign-out. */
  #restore(): void {
    const report = (error: unknown): void => {
      if (!hasCode(error, 'Unavailable') && !hasCode(error, 'NotSignedIn')) this.report(error);
    };

    if (this.#focused) this.daemon.callIfRunning('SetFocused', true).catch(report);
    if (this.#visible) this.daemon.callIfRunning('SetVisible', this.#visible).catch(report);
    this.inbox.wake();
  }

  /** Returns whether the account has changed. */
  #followAccount(status: Status): boolean {
    const account = accountOf(status);
    const previous = this.#account;

    if (ownerOf(status) !== this.#subscribedFor) {
      // This app's topics are not for a user whom another process has signed in.
      this.#subscribedFor = this.signIn.accepts(status) ? ownerOf(status) : undefined;
      if (this.#subscribedFor) this.subscriptions.followUser(status.userId, this.report);
    }
    this.#account = account;
    if (account === previous || previous === undefined) return false;
    this.inbox.rewind();
    this.#restore();
    return true;
  }

  #onState(state: State): void {
    if (state === 'signed-out') this.signIn.invalidate();
    this.inbox.wake();
    // An open app is `connecting` again only when the daemon restarts or the account changes.
    if (state !== 'connecting') this.#setOpen(this.#watching && state === 'connected');
  }

  #onStatus(status: Status): void {
    const { state, reason } = status;

    if (!this.#watching) return;
    // Another program has signed the app in.
    if (this.#followAccount(status)) this.signIn.invalidate();
    void callEach([...this.statusCallbacks], status, this.report);

    // Without a subscription, the trouble is for the `subscribe` that is waiting to report.
    const failing = state === 'offline' || state === 'needs-credential';
    if (failing && reason !== this.#reportedReason && this.subscriptions.listeners.anyActive) {
      this.#reportedReason = reason;
      this.report(
        new PushRelayError(state === 'offline' ? 'Unreachable' : 'NotAuthorized', reason),
      );
    }
  }

  #setOpen(open: boolean): void {
    if (open === this.#open) return;
    this.#open = open;
    if (open) this.#reportedReason = undefined;
    this.hooks.call(open ? 'open' : 'close');
  }

  /** The callbacks renew the client's JWT, unless the app does so by a timer of its own. */
  async #renewCredential(expires: Date): Promise<void> {
    if (!this.#watching) return;
    await callEach([...this.expiryCallbacks], expires, this.report);
    if (this.signIn.isWanted) await this.signIn.ensure();
  }
}

function closedError(): PushRelayError {
  return new PushRelayError('Cancelled', 'Push was closed before the subscription was made.');
}
