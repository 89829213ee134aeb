// Remembers each entry from its delivery until the daemon has deleted it, so that none is
// delivered twice, and acknowledges in batches.

import type { Report } from './callbacks';
import type { Daemon } from './daemon';
import { hasCode, ignoreNotSignedIn } from './errors';

const RETRY_MS = 5000;

export class Acknowledgements {
  readonly #daemon: Daemon;
  readonly #report: Report;
  readonly #delivered = new Set<number>();
  #due: number[] = [];
  #deleted: number[] = [];
  #sending?: Promise<void>;
  #retry?: NodeJS.Timeout;

  constructor(daemon: Daemon, report: Report) {
    this.#daemon = daemon;
    this.#report = report;
  }

  has(id: number): boolean {
    return this.#delivered.has(id);
  }

  add(id: number): void {
    this.#delivered.add(id);
  }

  /** The app is done with the entry. */
  settle(id: number): void {
    if (!this.#delivered.has(id)) return;
    if (this.#due.push(id) === 1) {
      queueMicrotask(() => {
        this.send();
      });
    }
  }

  /** For the start of a read: a read that began before an entry's deletion may still return it. */
  forgetDeleted(): void {
    for (const id of this.#deleted) this.#delivered.delete(id);
    this.#deleted = [];
  }

  /** The inbox is gone, and a new one may use the same ids. */
  clear(): void {
    this.#delivered.clear();
    this.#due = [];
    this.#deleted = [];
  }

  /** Sends what is due in the background, and tries again until that works. */
  send(): void {
    if (this.#sending) return;
    clearTimeout(this.#retry);
    this.flush().catch((error: unknown) => {
      // A daemon that stays away is the reader's to report.
      if (!this.#retry && !hasCode(error, 'Unavailable')) this.#report(error);
      this.#retry = setTimeout(() => {
        this.send();
      }, RETRY_MS).unref();
    });
  }

  /** Resolves once the daemon has deleted all that was settled. */
  async flush(): Promise<void> {
    while (this.#sending ?? this.#due.length > 0) {
      await (this.#sending ??= this.#sendBatch());
    }
  }

  async #sendBatch(): Promise<void> {
    const batch = this.#due;

    this.#due = [];
    try {
      await this.#daemon.call('Acknowledge', batch).catch(ignoreNotSignedIn);
      this.#deleted = this.#deleted.concat(batch);
      this.#retry = undefined;
    } catch (error) {
      this.#due = batch.concat(this.#due);
      throw error;
    } finally {
      this.#sending = undefined;
    }
  }
}
