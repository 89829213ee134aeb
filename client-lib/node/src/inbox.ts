// Reads the app's inbox for as long as something listens, hands each entry to its callbacks, and
// acknowledges it.

import { Daemon, type Entry } from './daemon.js';
import { type Callback, type Report, callEach, hasCode, ignoreNotSignedIn } from './errors.js';
import type { Listeners } from './subscriptions.js';
import type { ButtonPress, PushNotificationOpened, RelayMessage } from './types.js';

const decoder = new TextDecoder();

export function toMessage([, topic, text, qos, received, extra]: Entry): RelayMessage {
  const binary = extra.payload?.value as Buffer | undefined;
  // A copy of `binary`, which is a view that would keep the whole reply alive.
  const payload = binary ? Buffer.from(binary) : Buffer.from(text);
  // The SDK decodes every payload, which changes text only by dropping a byte order mark.
  const data = binary || text.startsWith('\uFEFF') ? decoder.decode(payload) : text;
  const message: RelayMessage = {
    topic,
    data,
    payload,
    qos,
    received: Math.floor(Number(received) / 1000),
  };

  if (extra['content-type']) message.contentType = extra['content-type'].value as string;
  if (extra['user-properties']) {
    message.userProperties = extra['user-properties'].value as [string, string][];
  }
  return message;
}

function parseData(text: string): Record<string, unknown> {
  try {
    const { data } = JSON.parse(text) as { data?: unknown };
    // PHP writes an empty object as [].
    if (data instanceof Object && !Array.isArray(data)) return data as Record<string, unknown>;
  } catch {
    // Any text may be a payload.
  }
  return {};
}

export function toOpened([, topic, text]: Entry): PushNotificationOpened {
  return { topic, data: parseData(text) };
}

export function toButtonPress(entry: Entry): ButtonPress {
  const { action, reply } = entry[5];
  const press = { ...toOpened(entry), action: action?.value as string, message: toMessage(entry) };
  return reply ? { ...press, reply: reply.value as string } : press;
}

export function kindOf([, , , , , extra]: Entry): 'message' | 'click' | 'press' {
  if (extra.action) return 'press';
  return extra.opened?.value ? 'click' : 'message';
}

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
