// What a Push keeps up while it listens: the inbox's reader, the status, and what the daemon must
// be told again after a restart.

import { Application } from './application.js';
import { Daemon, type Dictionary, toStatus } from './daemon.js';
import {
  type Callback,
  PushRelayError,
  type Report,
  asError,
  callEach,
  hasCode,
  ignoreNotSignedIn,
} from './errors.js';
import { Inbox, Router } from './inbox.js';
import { SignIn } from './sign-in.js';
import { Subscriptions } from './subscriptions.js';
import type { AccountOptions, AppwriteClient, State, Status } from './types.js';

/** How long before a JWT's end the daemon asks for the next. */
const EXPIRY_NOTICE_MS = 60_000;

export interface MonitorEvents {
  /** Comes for every change of state, also one that is over before the status can be read. */
  onState(state: State): void;
  onStatus(status: Status): void;
  onCredentialExpiring(expires: Date): void;
}

export class Monitor {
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
        this.#apply(toStatus(await this.#daemon.call('GetStatus')));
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
  readonly router: Router;
  readonly inbox: Inbox;
  readonly monitor: Monitor;
  readonly application: Application;

  readonly hooks: { open?: () => void; close?: () => void; error?: (error: Error) => void } = {};
  readonly statusCallbacks = new Set<Callback<Status>>();
  readonly expiryCallbacks = new Set<Callback<Date>>();

  #closed = false;
  #watching = false;
  #open = false;
  #account?: string;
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
    this.signIn = new SignIn(this.daemon, getClient, options, (status) => {
      if (!this.#watching) this.signIn.invalidate();
      this.#followAccount(status);
      this.#restore();
    });
    this.subscriptions = new Subscriptions(this.daemon);
    this.router = new Router(this.subscriptions.listeners, this.report);
    this.inbox = new Inbox(this.daemon, this.router.deliver.bind(this.router), this.report);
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

  /** For a failure that has no caller to go to. */
  readonly report = (error: unknown): void => {
    if (this.hooks.error) void callEach([this.hooks.error], asError(error), console.error);
    else console.error('Push Relay:', error);
  };

  /** Undoes `close`, for something new to listen to. */
  resume(): void {
    this.#closed = false;
    this.inbox.offerSkipped();
    this.reconcile();
  }

  /** Starts and stops whatever the present callbacks need. */
  reconcile(): void {
    const reading = !this.#closed && this.router.wantsEntries;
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
    if (!watching) {
      // Nothing would tell of a sign-out by another program.
      this.signIn.invalidate();
      this.#setOpen(false);
    }
  }

  close(): void {
    const ignore = (): void => undefined;

    this.#closed = true;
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
      if (!hasCode(error, 'Unavailable')) this.report(error);
    };

    if (this.#focused) this.setFocused(true).catch(report);
    if (this.#visible) this.setVisible(this.#visible).catch(report);
    this.inbox.wake();
  }

  /** Returns whether the account has changed. */
  #followAccount({ url, project, userId }: Status): boolean {
    const account = JSON.stringify([url, project, userId]);
    const previous = this.#account;

    this.#account = account;
    if (account === previous) return false;
    if (userId) this.subscriptions.followUser(userId);
    if (previous === undefined) return false;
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
    const hook = open ? this.hooks.open : this.hooks.close;

    if (open === this.#open) return;
    this.#open = open;
    if (open) this.#reportedReason = undefined;
    if (hook) void callEach([hook], undefined, this.report);
  }

  /** The callbacks renew the client's JWT, unless the app does so by a timer of its own. */
  async #renewCredential(expires: Date): Promise<void> {
    if (!this.#watching) return;
    await callEach([...this.expiryCallbacks], expires, this.report);
    if (this.signIn.isWanted) await this.signIn.ensure();
  }
}

export function closedError(): PushRelayError {
  return new PushRelayError('Cancelled', 'Push was closed before the subscription was made.');
}
