// Follows the app's status, and tells of the changes that an app acts on.

import type { Report } from './callbacks';
import type { Daemon } from './daemon';
import { hasCode } from './errors';
import { toStatus } from './status';
import type { State, Status } from './types';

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
