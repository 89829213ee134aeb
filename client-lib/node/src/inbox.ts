// Reads the app's inbox in batches, for as long as something listens.

import { Acknowledgements } from './acknowledgements';
import type { Report } from './callbacks';
import { Daemon, type Entry } from './daemon';
import { hasCode, ignoreNotSignedIn } from './errors';

const BATCH = 1024;
/** Reading pauses while this many callbacks have not settled, which bounds the memory. */
const MAX_UNSETTLED = 4096;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 60_000;
/** About 15 seconds, so that a restart or an upgrade of the daemon is no error. */
const FAILURES_BEFORE_REPORT = 5;

/** `skipped` leaves an entry in the inbox; otherwise it is acknowledged, after the promise if any. */
export type Outcome = 'skipped' | Promise<void> | undefined;
/** `waited` is true for what was in the inbox when reading started. */
export type Deliver = (entry: Entry, waited: boolean) => Outcome;

export class Inbox {
  readonly #daemon: Daemon;
  /** A connection of its own, because only leaving the bus ends a waiting `Receive`. */
  readonly #reader: Daemon;
  readonly #acks: Acknowledgements;
  readonly #deliver: Deliver;
  readonly #report: Report;

  /** Identifies the current pass over the inbox. An older one ends when it notices. */
  #pass?: object;
  #skipped = false;
  #caughtUp = false;
  /** The last id that was read before catching up. */
  #backlogEnd = 0;
  #unsettled = 0;
  #wakeUps = 0;
  #resume?: () => void;

  constructor(daemon: Daemon, deliver: Deliver, report: Report) {
    this.#daemon = daemon;
    this.#reader = new Daemon(daemon.app);
    this.#acks = new Acknowledgements(daemon, report);
    this.#deliver = deliver;
    this.#report = report;
  }

  start(): void {
    if (this.#pass) return;
    this.#caughtUp = false;
    this.#beginPass();
  }

  /** For a new listener, which may want what the others did not. */
  offerSkipped(): void {
    if (this.#skipped) this.rewind();
  }

  stop(): void {
    this.#pass = undefined;
    this.#reader.bus.disconnect();
    this.#resume?.();
  }

  /** Another account's inbox may have entries below the ids read so far. */
  rewind(): void {
    if (this.#pass) this.#beginPass();
  }

  /** The daemon or the app's state has changed, so what failed may work now. */
  wake(): void {
    this.#wakeUps++;
    this.#resume?.();
    this.#acks.send();
  }

  flush(): Promise<void> {
    return this.#acks.flush();
  }

  /** Removes and returns the waiting entries that are `wanted`, and that no callback was given. */
  async take(wanted: (entry: Entry) => boolean): Promise<Entry[]> {
    const taken: Entry[] = [];

    for (let after = 0; ;) {
      const read = this.#daemon.receive({ after, limit: BATCH, timeout: 0 });
      const entries = await read.catch(ignoreNotSignedIn);
      if (!entries?.length) return taken;

      for (const entry of entries) {
        after = Number(entry[0]);
        if (!wanted(entry) || this.#acks.has(after)) continue;
        taken.push(entry);
        this.#acks.add(after);
        this.#acks.settle(after);
      }
    }
  }

  #beginPass(): void {
    this.stop();
    this.#skipped = false;
    this.#pass = {};
    this.#reader.bus.hold(true);
    this.#run(this.#pass).catch(this.#report);
  }

  async #run(pass: object): Promise<void> {
    let after = 0;
    let failures = 0;

    while (this.#pass === pass) {
      if (this.#unsettled >= MAX_UNSETTLED) {
        await this.#pause();
        continue;
      }

      const wakeUps = this.#wakeUps;
      const timeout = this.#caughtUp ? -1 : 0;
      try {
        this.#acks.forgetDeleted();
        const entries = await this.#reader.receive({ after, limit: BATCH, timeout });
        failures = 0;
        if (entries.length === 0) this.#caughtUp = true;
        for (const entry of entries) {
          if (this.#pass !== pass) return;
          after = Number(entry[0]);
          if (!this.#caughtUp) this.#backlogEnd = after;
          if (!this.#acks.has(after)) this.#handOver(after, entry);
        }
      } catch (error) {
        if (this.#pass !== pass) return;

        const signedOut = hasCode(error, 'NotSignedIn');
        if (signedOut) this.#acks.clear();
        else if (++failures === FAILURES_BEFORE_REPORT) this.#report(error);
        after = 0;
        if (wakeUps !== this.#wakeUps || this.#pass !== pass) continue;
        const delay = Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), MAX_RETRY_MS);
        await this.#pause(signedOut ? undefined : delay);
      }
    }
  }

  #handOver(id: number, entry: Entry): void {
    const outcome = this.#deliver(entry, id <= this.#backlogEnd);

    if (outcome === 'skipped') {
      this.#skipped = true;
      return;
    }
    this.#acks.add(id);
    if (!outcome) {
      this.#acks.settle(id);
      return;
    }
    this.#unsettled++;
    void outcome.then(() => {
      this.#acks.settle(id);
      if (this.#unsettled-- === MAX_UNSETTLED) this.#resume?.();
    });
  }

  #pause(milliseconds?: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = milliseconds === undefined ? undefined : setTimeout(resolve, milliseconds);
      this.#resume = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
