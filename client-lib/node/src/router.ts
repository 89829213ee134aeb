// Decides which callbacks get an inbox entry.

import { type Callback, type Report, callEach } from './callbacks';
import type { Entry } from './daemon';
import { kindOf, toButtonPress, toMessage, toOpened } from './entries';
import type { Outcome } from './inbox';
import type { Listeners } from './listeners';
import type { ButtonPress, PushNotificationOpened, RelayMessage } from './types';

export class Router {
  readonly anyMessage = new Set<Callback<RelayMessage>>();
  readonly clicks = new Set<Callback<PushNotificationOpened>>();
  readonly presses = new Set<Callback<ButtonPress>>();
  /** While `getInitialNotification` looks for clicks, they are left for it. */
  clickSearches = 0;

  readonly #listeners: Listeners;
  readonly #report: Report;

  constructor(listeners: Listeners, report: Report) {
    this.#listeners = listeners;
    this.#report = report;
  }

  get wantsEntries(): boolean {
    return (
      this.anyMessage.size + this.clicks.size + this.presses.size > 0 || this.#listeners.anyActive
    );
  }

  deliver(entry: Entry, waited: boolean): Outcome {
    switch (kindOf(entry)) {
      case 'message':
        return this.#deliverMessage(entry);
      case 'click':
        // A click that nothing heard is dropped, or the next start would take it for its cause.
        if (waited && (this.clicks.size === 0 || this.clickSearches > 0)) return 'skipped';
        return callEach([...this.clicks], toOpened(entry), this.#report);
      case 'press':
        if (this.presses.size === 0) return 'skipped';
        return callEach([...this.presses], toButtonPress(entry), this.#report);
    }
  }

  #deliverMessage(entry: Entry): Outcome {
    const callbacks: Callback<RelayMessage>[] = this.#listeners
      .find(entry[1])
      // One may unsubscribe while an earlier one has the message.
      .map((listener) => (message) => this.#listeners.has(listener) && listener.callback(message));

    callbacks.push(...this.anyMessage);
    return callbacks.length > 0 ? callEach(callbacks, toMessage(entry), this.#report) : 'skipped';
  }
}
